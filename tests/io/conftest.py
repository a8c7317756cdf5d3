from contextlib import suppress

import pytest

from eigenlens.io import limits
from eigenlens.io.text import chunks


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes exactly as given, and return the path."""

    def save(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def link(tmp_path):
    """Make a symbolic link. Windows needs a privilege for that, and Wine silently makes none."""

    def link(name, target):
        path = tmp_path / name
        with suppress(OSError):
            path.symlink_to(target, target.is_dir())
        if not path.is_symlink():
            pytest.skip("this system makes no symbolic links")
        return path

    return link


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a few kilobytes take many blocks."""
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 2_000)
    monkeypatch.setattr(limits, "BLOCK_BYTES", 2_000)
