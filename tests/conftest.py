import errno
import gzip
import os
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

os.environ["SCIPY_ARRAY_API"] = "1"  # lets scikit-learn's checks try Array API input
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except OSError as error:
        if (error.errno, error.filename) == (errno.ENOEXEC, sys.executable):
            pytest.skip("an emulated Python cannot start another")
        raise


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """The tests compile their loops afresh, and leave none in the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EIGENLENS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real data, which is not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def mnist(shared_data):
    """Training images, training labels, test images and test labels."""

    def read(name, offset):
        packed = (shared_data / "mnist" / f"{name}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed), np.uint8, offset=offset)

    return (
        read("train-images-idx3", 16).reshape(-1, 784),
        read("train-labels-idx1", 8),
        read("t10k-images-idx3", 16).reshape(-1, 784),
        read("t10k-labels-idx1", 8),
    )


def words(command):
    """As a shell splits it, but keeping the backslashes of Windows paths."""
    return shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, in an empty folder, and checks its exit code."""
    from eigenlens.cli import run_command

    monkeypatch.chdir(tmp_path)

    def run(command, code=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            run_command(words(command))
        printed = capsys.readouterr()
        assert stop.value.code == code, printed.err
        return printed

    return run


@pytest.fixture
def run_process(tmp_path):
    """The same in a process of its own."""

    def run(command, code=0, **options):
        arguments = [sys.executable, "-m", "eigenlens", *words(command)]
        done = subprocess.run(
            arguments, cwd=tmp_path, capture_output=True, text=True, timeout=300, **options
        )
        assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
        return SimpleNamespace(out=done.stdout, err=done.stderr)

    return run
