"""A printed command, pasted into the system's shell, gives back its words."""

import json
import shlex
import subprocess
import sys

import pytest

from bpnn.files import command_line, respelled

ECHO = "import json, sys; print(json.dumps(sys.argv[1:]))"
AWKWARD = ["my data.csv", "", "it's", 'a "b" & c', "10,5", "x<=3|y^2", "price ($)", "数据.csv", "a\\b c\\", '\\"', "5%"]


def test_the_shell_gives_the_words_back():
    command = command_line([sys.executable, "-c", ECHO, *AWKWARD])
    assert json.loads(subprocess.check_output(command, shell=True)) == AWKWARD


@pytest.mark.parametrize(
    ("word", "spelling"),
    [
        ("--hidden", "--hidden"),
        ("数据.csv", "数据.csv"),
        ("my data.csv", '"my data.csv"'),
        ("10,5", '"10,5"'),
        ("C:\\runs\\t.csv", '"C:\\runs\\t.csv"'),
        ("runs\\", '"runs\\\\"'),
        ('bore (")', '"bore ("")"'),
    ],
)
def test_a_kept_command_is_respelled_for_windows(monkeypatch, word, spelling):
    monkeypatch.setattr(sys, "platform", "win32")
    assert respelled(shlex.join(["bpnn", word])) == f"bpnn {spelling}"
