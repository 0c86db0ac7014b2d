"""An option that is declared once reaches every way in."""

from dataclasses import dataclass

import pytest

import bpnn
from bpnn.estimators.parameters import SCIKIT_NAMES
from bpnn.fitting.request import FIT_OPTIONS
from bpnn.fitting.settings import MODEL_OPTIONS
from bpnn.options import NumberRange, Section, check_options, declared, flag, without

OVEN = Section("Oven")


@dataclass
class Oven:
    heat: float | None = OVEN.option(None, "Degrees.", NumberRange(0, 300, above=True))
    shelves: int = OVEN.option(2, "How many.", NumberRange(1))
    mode: str = OVEN.option("fan", "How.", choices=("fan", "grill"))
    light: bool = OVEN.option(False, "Whether it is on.")
    undeclared: int = 0


def test_a_field_gives_its_type_and_default():
    found = {name: (option.kind, option.description) for name, option in declared(Oven).items()}
    assert found == {
        "heat": (float, "Degrees."),
        "shelves": (int, "How many. Default: 2."),
        "mode": (str, "How. Default: fan."),
        "light": (bool, "Whether it is on."),
    }


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"heat": 0}, "heat must be a number above 0 and below 300, not 0"),
        ({"heat": float("nan")}, "not nan"),
        ({"heat": "hot"}, "not 'hot'"),
        ({"shelves": 1.5}, "shelves must be a whole number of at least 1"),
        ({"mode": "gril"}, "Did you mean 'grill'"),
        ({"light": "yes"}, "light"),
    ],
)
def test_a_value_is_held_to_its_declaration(given, complaint):
    check_options(Oven(heat=299.9, shelves=1, mode="grill", light=True))
    with pytest.raises(bpnn.BpnnError, match=complaint):
        check_options(Oven(**given))


def test_each_option_is_in_the_help_the_command_and_the_estimators(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "250")
    command_help = cli("train", "--help")
    assert [name for name in FIT_OPTIONS if f" {name}: " not in bpnn.fit.__doc__] == []
    assert [name for name in without(FIT_OPTIONS, "random_state") if f"{flag(name)} " not in command_help] == []
    for estimator in (bpnn.BPRegressor, bpnn.BPClassifier):
        names = {SCIKIT_NAMES.get(name, name) for name in MODEL_OPTIONS} | {"verbose", "warm_start"}
        assert estimator().get_params().keys() == names
        assert [name for name in names if f" {name}: " not in estimator.__doc__] == []


@pytest.mark.parametrize(
    ("typed", "meant"), [("epochs", "max_iter"), ("keep_outlier", "keep_outliers"), ("sheets", "sheet")]
)
def test_an_unknown_option_gets_the_nearest_name(typed, meant):
    with pytest.raises(bpnn.BpnnError, match=f"^There is no option '{typed}'. Did you mean '{meant}'.$"):
        bpnn.fit("absent.csv", **{typed: 1})


def test_an_estimator_refuses_an_unknown_parameter_as_any_class_does():
    with pytest.raises(TypeError, match="Did you mean 'hidden_layer_sizes'"):
        bpnn.BPRegressor(hidden_layer_size=3)
