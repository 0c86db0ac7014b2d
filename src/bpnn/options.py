"""How an option is declared: once, as a field of the dataclass that uses it, with its type, range, default and help.

The docstrings, the command line, the estimators, the playground's forms and docs/options.md are all made from that.
"""

import math
import textwrap
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from functools import cache
from inspect import cleandoc
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.names import unknown

T = TypeVar("T")
Documented = TypeVar("Documented")
Widget = Literal["tick", "menu", "column", "columns", "text", "list", "number", "count"]  # in the playground's forms

OTHER_TOOLS = {"epochs": "max_iter", "lr": "learning_rate"}  # their names for our options
DOCSTRING_WIDTH = 120


class NumberRange(NamedTuple):
    """The numbers from `low`, or from just `above` it, to below `high`."""

    low: float
    high: float = math.inf
    above: bool = False

    def holds(self, value: Any) -> bool:
        if self.above and value == self.low:
            return False
        return self.low <= value < self.high

    def described(self) -> Message:
        lower = Message("option.above" if self.above else "option.at_least", low=self.low)
        return Message("option.and_below", lower=lower, high=self.high) if self.high < math.inf else lower


POSITIVE = NumberRange(0, above=True)
NOT_NEGATIVE = NumberRange(0)
AT_LEAST_ONE = NumberRange(1)
SHARE = NumberRange(0, 1)


@dataclass(frozen=True, kw_only=True)
class Option:
    help: str
    section: str = ""  # the title under which it is listed
    default: Any = None
    kind: Any = None  # what is typed for it: bool, int, float, str or list[str]. By default as the field is annotated
    parse: Callable[[Any], object] | None = None  # from what was typed to the value that Python would give
    range: NumberRange | None = None
    choices: Collection[str] = ()  # the only values that it takes
    menu: Collection[str] = ()  # some values to offer, where the code that uses it checks them
    widget: Widget | None = None  # if the playground's training form has it
    example: str = ""  # which an empty field there shows

    def check(self, name: str, value: Any) -> None:
        choices: Collection[object] = (True, False) if self.kind is bool else self.choices
        if choices and value not in choices:
            raise unknown(Message("noun.value_of", option=name), value, map(str, choices))
        if self.range and not (isinstance(value, Integral if self.kind is int else Real) and self.range.holds(value)):
            key = "option.needs_whole_number" if self.kind is int else "option.needs_number"
            raise BpnnError(Message(key, option=name, limits=self.range.described(), value=repr(value)))

    def parsed(self, typed: object) -> object:
        return self.parse(typed) if self.parse else typed

    @property
    def description(self) -> str:
        has_default = not (self.default is None or self.default is False or self.default == ())
        return f"{self.help} Default: {self.default}." if has_default else self.help


Declared = Mapping[str, Option]  # by name


@dataclass(frozen=True)
class Section:
    """Options that are listed together."""

    title: str

    def option(self, default: T, help: str, range: NumberRange | None = None, **facts: Any) -> T:
        """A dataclass's field. The `facts` are further attributes of `Option`."""
        option = Option(help=help, section=self.title, default=default, range=range, **facts)
        return field(default=default, metadata={"option": option})


@cache
def declared(owner: Any) -> Declared:
    """The options among a dataclass's fields."""
    options = {}
    for entry in fields(owner):
        if option := entry.metadata.get("option"):
            annotated, *_ = get_args(entry.type) or [entry.type]
            options[entry.name] = replace(option, kind=option.kind or annotated)
    return options


def check_options(owner: Any) -> None:
    """Holds the options of a dataclass's instance to their declarations."""
    for name, option in declared(owner.__class__).items():
        value = getattr(owner, name)
        if value is not option.default:
            option.check(name, value)


def given_options(keywords: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """A user's keywords but for None, which stands for the default. An unknown one is refused."""
    for name in keywords:
        if name not in known:
            raise BpnnError(unknown_option(name, known))
    return {name: value for name, value in keywords.items() if value is not None}


def unknown_option(name: str, known: Collection[str]) -> Message:
    (nearest,) = get_close_matches(OTHER_TOOLS.get(name, name), known, n=1, cutoff=0)
    return Message("name.misspelt", what=Message("noun.option"), name=name, nearest=nearest)


def flag(name: str) -> str:
    """As the command line spells the option."""
    return "--" + name.replace("_", "-")


def without(options: Declared, *names: str) -> Declared:
    return {name: option for name, option in options.items() if name not in names}


def only(options: Declared, names: Iterable[str]) -> Declared:
    return {name: options[name] for name in names}


def by_section(options: Declared) -> dict[str, Declared]:
    titles = dict.fromkeys(option.section for option in options.values())
    return {title: {name: one for name, one in options.items() if one.section == title} for title in titles}


def documenting(options: Declared) -> Callable[[Documented], Documented]:
    """Ends the docstring of a function or a class with these options, so that `help` shows them."""

    def decorate(documented: Documented) -> Documented:
        lines = [cleandoc(documented.__doc__ or "")]
        for title, section in by_section(options).items():
            lines.append(f"\n{title}:")
            for name, option in section.items():
                entry = f"{name}: {option.description}"
                lines.append(textwrap.fill(entry, DOCSTRING_WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8))
        documented.__doc__ = "\n".join(lines)
        return documented

    return decorate
