"""A folder of results is replaced as one set, and the user's files are left alone."""

from pathlib import Path

import pytest

from eigenlens.io import atomic
from eigenlens.io.atomic import atomic_folder, atomic_path

SOMETIMES = ("submission.csv", "figures/*")


def write(folder, *names):
    with atomic_folder(folder, replaces=SOMETIMES) as stage:
        for name in names:
            (stage / name).parent.mkdir(exist_ok=True)
            (stage / name).write_text("ours")


def listing(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*")}


def test_a_rerun_leaves_no_stale_result(tmp_path, saved):
    write(tmp_path, "report.html", "submission.csv", "figures/map.png")
    saved("the user's", "mine.txt")
    write(tmp_path, "report.html")
    assert listing(tmp_path) == {"report.html", "mine.txt"}


def test_a_users_file_with_one_of_our_names_stays(tmp_path, saved):
    saved("ours", "submission.csv")  # even its content is no proof
    for _ in range(2):
        write(tmp_path, "report.html", "figures/map.png", "figures/scree.png")
    saved("the user's", "figures/mine.png")
    saved("retouched", "figures/map.png")
    write(tmp_path, "report.html")
    kept = {"report.html", "submission.csv", "figures", "figures/mine.png", "figures/map.png"}
    assert listing(tmp_path) == kept


def test_a_failed_rerun_removes_nothing(tmp_path):
    write(tmp_path, "report.html", "submission.csv")
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path, SOMETIMES):
        raise KeyboardInterrupt
    assert listing(tmp_path) == {"report.html", "submission.csv"}
    write(tmp_path, "report.html")
    assert listing(tmp_path) == {"report.html"}


@pytest.mark.parametrize("record", ["", "[1]", '{"submission.csv": null}'])
def test_a_damaged_record_removes_nothing(tmp_path, saved, record):
    write(tmp_path, "submission.csv")
    saved(record, atomic.MANIFEST)
    write(tmp_path, "report.html")
    assert listing(tmp_path) == {"report.html", "submission.csv"}


def test_outputs_are_staged_with_inherited_access_on_windows(tmp_path, monkeypatch):
    """There, Python gives a folder of mode 0o700 an access list that its files keep."""
    modes, mkdir = [], Path.mkdir

    def record(path, mode=0o777, **options):
        modes.append(mode)
        mkdir(path, mode, **options)

    monkeypatch.setattr(Path, "mkdir", record)
    monkeypatch.setattr(atomic.sys, "platform", "win32")
    with atomic_path(tmp_path / "x") as temporary:
        temporary.write_text("1")
    assert set(modes) == {0o777}
    assert list(tmp_path.iterdir()) == [tmp_path / "x"]
