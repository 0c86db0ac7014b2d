"""Runs this clone in an environment of its own, .venv, which it sets up on first use.

python3 start.py train FILE    or any other bpnn command
python3 start.py test          the tests; further arguments go to pytest
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

OLDEST_PYTHON = (3, 11)
CLONE = Path(__file__).resolve().parent
ENVIRONMENT = CLONE / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
RECEIPTS = ENVIRONMENT / "installed"  # a file for each extra, which says what it was installed from
EXTRAS = {"test": "dev", "play": "play"}  # by command


def pip() -> list[str]:
    """The command that installs into the environment, which is made if it is not there."""
    has_own_pip = find_spec("ensurepip") is not None  # Debian and Ubuntu package it apart
    if not (has_own_pip or find_spec("pip")):
        sys.exit("This Python has no pip. On Debian or Ubuntu, run: sudo apt install python3-venv")
    venv.create(ENVIRONMENT, symlinks=os.name != "nt", with_pip=has_own_pip, clear=is_stale())
    return [str(PYTHON), "-m", "pip"] if has_own_pip else [sys.executable, "-m", "pip", "--python", str(PYTHON)]


def is_stale() -> bool:
    """Whether this script made the environment from a Python that has since gone."""
    return RECEIPTS.exists() and not PYTHON.exists()


def install(extra: str) -> None:
    """The install is editable, so only a new pyproject.toml or a moved clone calls for another."""
    source = hashlib.sha256(bytes(CLONE) + (CLONE / "pyproject.toml").read_bytes()).hexdigest()
    receipts = RECEIPTS.glob(extra or "*")  # every extra brings bpnn itself along
    if PYTHON.exists() and any(receipt.read_text() == source for receipt in receipts):
        return
    print(f"Installing bpnn and what it needs into {ENVIRONMENT}.", file=sys.stderr, flush=True)
    wanted = f".[{extra}]" if extra else "."
    if status := subprocess.call([*pip(), "install", "--quiet", "--no-cache-dir", "--editable", wanted], cwd=CLONE):
        sys.exit(status)
    RECEIPTS.mkdir(exist_ok=True)
    (RECEIPTS / (extra or "bpnn")).write_text(source)


def main(command: str = "--help", *args: str) -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("bpnn needs Python {}.{} or later.".format(*OLDEST_PYTHON))
    install(EXTRAS.get(command, ""))
    os.environ.setdefault("MPLCONFIGDIR", str(ENVIRONMENT / "matplotlib"))  # or its font cache would go to the home
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C reaches the command too, which saves what it has
    if command == "test":
        return subprocess.call([PYTHON, "-m", "pytest", *args], cwd=CLONE)
    return subprocess.call([PYTHON, "-m", "bpnn", command, *args])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
