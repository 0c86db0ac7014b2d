"""The README's commands, with pip and the environment's Python replaced by a record of their calls."""

import runpy
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Runs a copy of the script, and returns what it installed."""
    for name in ("start.py", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    script = runpy.run_path(tmp_path / "start.py")

    def create(*_, **__):
        script["PYTHON"].parent.mkdir(parents=True, exist_ok=True)
        script["PYTHON"].touch()

    def run(*args):
        calls = []
        monkeypatch.setattr("subprocess.call", lambda command, **_: calls.append(list(map(str, command))))
        script["main"](*args)
        assert all(str(script["PYTHON"]) in call for call in calls)
        return [call[-1] for call in calls if "install" in call]

    monkeypatch.setattr("venv.create", create)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setenv("MPLCONFIGDIR", str(tmp_path))
    return run


def test_it_installs_into_the_clone_and_only_when_something_changed(start, tmp_path):
    assert start("train", "t.csv") == ["."]
    assert start("predict") == []
    assert start("test") == [".[dev]"]
    assert start("test") == start("train") == []
    with (tmp_path / "pyproject.toml").open("a") as file:
        file.write("# changed\n")
    assert start("train") == ["."]
