"""The page's forms, made from the options' declarations; and what was filled in, as keywords, flags or words."""

from dataclasses import replace
from typing import Any

import msgspec

from bpnn.data.tables.hints import READING_OPTIONS
from bpnn.engine.solvers import MATLAB_SOLVERS, SOLVERS
from bpnn.fitting.request import FIT_OPTIONS
from bpnn.messages import ENGLISH, Message
from bpnn.options import Declared, Option, Widget, declared, flag, only, without
from bpnn.predictor.intervals import USUAL_COVERAGE
from bpnn.studies.forecast.past import Method
from bpnn.studies.forecast.placement import RowOptions

Json = dict[str, Any]

# The widget of an option that declares none, by its kind; and the type that each widget sends.
_USUAL_WIDGETS: dict[object, Widget] = {bool: "tick", int: "count", float: "number", str: "text", list[str]: "list"}
_SENT = {widget: kind for kind, widget in _USUAL_WIDGETS.items()} | {"menu": str, "column": str, "columns": list[str]}


TRAINING = {name: option for name, option in FIT_OPTIONS.items() if option.widget and name not in READING_OPTIONS}
TRAINING["solver"] = replace(TRAINING["solver"], menu=[name for name in SOLVERS if name not in MATLAB_SOLVERS])
FORECAST = {
    "horizon": Option(help="How many steps ahead.", kind=int, example="12"),
    "time": replace(TRAINING["time"], menu=["rows"]),
    "group": Option(help="The columns that tell series apart.", widget="columns"),
    **declared(RowOptions),
    **only(declared(Method), ["season", "log"]),
    "coverage": Option(help="Of the intervals.", kind=float, example=str(USUAL_COVERAGE)),
}
FORM_OPTIONS = {**FORECAST, **READING_OPTIONS, **TRAINING}  # each has the label `playground.table_NAME`


def menu_of(name: str) -> list[str]:
    """The values that the control of this name offers, if any."""
    return _menu(FORM_OPTIONS[name]) if name in FORM_OPTIONS else []


def _menu(option: Option) -> list[str]:
    return [*option.choices, *option.menu]


def _widget(option: Option) -> Widget:
    return option.widget or ("menu" if _menu(option) else _USUAL_WIDGETS[option.kind])


def form_fields() -> dict[str, list[Json]]:
    """What the page builds each form from. A column's kind is chosen in its own row."""
    forms = {"training": TRAINING, "reading": without(READING_OPTIONS, "numeric", "categorical"), "forecast": FORECAST}
    return {form: [_field(*entry) for entry in options.items()] for form, options in forms.items()}


def _field(name: str, option: Option) -> Json:
    return {
        "name": name,
        "widget": _widget(option),
        "default": option.default,
        "example": option.example,
        "menu": _menu(option),
    }


def keywords(filled_in: Json, form: Declared) -> Json:
    """The options as Python takes them. Only text is parsed, so a share of test rows can never become a path."""
    values: Json = {}
    for name, sent in filled_in.items():
        widget = _widget(form[name])
        value = msgspec.convert(sent, _SENT[widget])
        values[name] = form[name].parsed(value) if widget in ("text", "list") else value
    return values


def as_flags(filled_in: Json) -> list[str]:
    words = []
    for name, value in filled_in.items():
        for item in value if isinstance(value, list) else [value]:
            words += [flag(name)] if item is True else [flag(name), str(item)]
    return words


def as_words(filled_in: Json) -> list[Message]:
    """Each option under its control's label."""
    return [_setting(name, value) for name, value in filled_in.items()]


def _setting(name: str, value: object) -> Message:
    label = Message(f"playground.table_{name}")
    if value is True:
        return label
    if value in menu_of(name) and f"playground.table_{value}" in ENGLISH.templates:
        value = Message(f"playground.table_{value}")
    return Message("bench.setting", label=label, value=value)
