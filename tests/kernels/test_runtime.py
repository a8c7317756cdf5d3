"""What a new process loads, and what it survives. Each runs in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from eigenlens.kernels import cache, cpu, gram_tiles, native

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
SUMS = """
import sys, numpy as np
from eigenlens.kernels.column_sums import column_sums
X = np.arange(60.0).reshape(3, 20)
assert (column_sums(X, np.zeros(20)) == [X.sum(0), (X**2).sum(0)]).all()
print("llvmlite.binding" in sys.modules or "llvmlite.ir" in sys.modules)
"""


def python(*arguments, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("EIGENLENS_CACHE", str(tmp_path / "cache"))
    cache.cache_folder.cache_clear()
    yield tmp_path / "cache"
    cache.cache_folder.cache_clear()


def test_a_cached_loop_needs_no_llvm_and_a_damaged_one_is_replaced(x86, folder):
    assert python("-c", SUMS) == "True"
    (file,) = folder.iterdir()
    whole = file.read_bytes()
    file.write_bytes(whole[:200] + bytes(40) + whole[240:])
    assert python("-c", SUMS) == "True"
    assert file.read_bytes() == whole
    assert python("-c", SUMS) == "False"


def test_a_short_or_misnamed_file_is_a_miss(folder):
    cache.write("a", b"code")
    assert cache.read("a") == b"code"
    (folder / "a").rename(folder / "b")
    assert cache.read("a") is cache.read("b") is None
    (folder / "b").write_bytes(b"")
    assert cache.read("b") is None


@posix
def test_nothing_that_others_can_write_is_trusted(folder):
    cache.write("a", b"code")
    assert (folder.stat().st_mode | (folder / "a").stat().st_mode) & 0o077 == 0
    (folder / "a").chmod(0o666)
    assert cache.read("a") is None
    folder.chmod(0o777)
    cache.cache_folder.cache_clear()
    assert cache.cache_folder() is None


@posix
def test_without_a_home_the_temporary_folder_serves(folder, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.delenv("EIGENLENS_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert cache.cache_folder() == tmp_path / f"eigenlens-{os.geteuid()}"


def test_the_key_follows_the_cpu_llvm_the_source_and_the_constants(tmp_path, monkeypatch):
    keys = [native._key("gram", (1,)), native._key("gram", (2,))]
    for name in ("gram", "assembler", "linker"):
        (tmp_path / f"{name}.py").write_text("# another version")
    for target, value in [
        ("eigenlens.kernels.native.instruction_set", lambda: "another"),
        ("llvmlite.__version__", "0.0"),
        ("eigenlens.kernels.native._SOURCES", tmp_path),
    ]:
        monkeypatch.setattr(target, value)
        keys.append(native._key("gram", (1,)))
    assert len(set(keys)) == 5


def test_cpu_features_agree_with_llvm(x86):
    from llvmlite import binding

    features = binding.get_host_cpu_features()
    assert gram_tiles.has_avx_vnni() == features["avxvnni"]
    assert features[gram_tiles.byte_tile().feature]
    assert cpu.register_bytes() == 32 or features["avx512f"]


@pytest.mark.parametrize(
    ("shape", "switch", "unwanted"),
    [
        ((2000, 60), "0", {"llvmlite", "numba", "threadpoolctl", "joblib"}),
        ((20_000, 200), "1", {"llvmlite", "numba"}),
    ],
    ids=["small", "BLAS alone"],
)
def test_what_a_fit_does_not_load(folder, shape, switch, unwanted):
    code = f"""
import sys, numpy as np
from eigenlens.fitting import Settings, fit
from eigenlens.sources import resident, scoring
X = np.random.default_rng(0).normal(size={shape})
first = scoring.transform(fit(resident(X), Settings(5))[0], X)[:, 0]
assert np.isclose(first.var(ddof=1), np.linalg.eigvalsh(np.cov(X.T))[-1], rtol=1e-9)
print(*sys.modules)"""
    assert not unwanted & set(python("-c", code, EIGENLENS_BLAS_ONLY=switch).split())
    assert not folder.exists()


def test_a_truncated_numba_cache_is_rebuilt(tmp_path):
    script = tmp_path / "doubling.py"
    script.write_text(
        "from eigenlens.kernels.compiler import kernel\n"
        "@kernel\ndef double(x):\n    return 2 * x\n"
        "print(double(21), sum(double.stats.cache_hits.values()))"
    )
    variables = {"NUMBA_CACHE_DIR": tmp_path, "NUMBA_DISABLE_JIT": 0}
    assert python(script, **variables) == "42 0"
    for file in tmp_path.rglob("*.nb[ic]"):
        file.write_bytes(file.read_bytes()[:30])
    assert [python(script, **variables) for _ in range(2)] == ["42 0", "42 1"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_waits_for_a_lazy_import(tmp_path):
    Path(tmp_path, "slow.py").write_text(
        "import __main__, time\n__main__.begun.set()\ntime.sleep(0.2)\nDONE = 7"
    )
    Path(tmp_path, "forking.py").write_text("""
import os, signal, threading
from eigenlens.kernels.forks import holding_off_forks
begun = threading.Event()
def load():
    with holding_off_forks():
        import slow
    return slow.DONE
threading.Thread(target=load).start()
assert begun.wait(60)
if not os.fork():
    signal.alarm(20)
    os._exit(load())
print(os.waitstatus_to_exitcode(os.wait()[1]))""")
    assert python(tmp_path / "forking.py") == "7"


def test_a_cpu_quota_limits_the_threads(monkeypatch):
    from eigenlens.kernels import threads

    monkeypatch.setattr("joblib.cpu_count", lambda: 1)
    monkeypatch.setattr(threads, "_cpu_quota", threads._cpu_quota.__wrapped__)
    assert threads.shares(10**6, 1) == [slice(0, 10**6)]


@pytest.mark.parametrize("module", ["scipy.sparse", "pandas"])
def test_a_module_that_another_thread_is_importing_does_no_harm(monkeypatch, module):
    from eigenlens.sources import is_sparse
    from eigenlens.sources.inputs import is_pandas

    monkeypatch.setitem(sys.modules, module, type(sys)(module))
    assert not is_sparse([[1.0]]) and not is_pandas([[1.0]])
