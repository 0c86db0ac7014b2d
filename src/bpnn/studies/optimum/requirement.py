"""Limits such as `resin + 2 * filler <= 0.6`. The text is parsed, never run."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bpnn.arrays import Array
from bpnn.data.schema import Schema
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.names import loosely, unknown
from bpnn.predictor.targets import Targets
from bpnn.studies.optimum.region import LAST_BITS

LONGEST = 5000  # characters
COMPARISONS = {"<=": "<=", "≤": "<=", ">=": ">=", "≥": ">=", "==": "=", "=": "=", "<": "<", ">": ">"}
SIGNS = {"+": "+", "-": "-", "−": "-", "*": "*", "×": "*", "/": "/"}
NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
QUOTED = r"""`[^`]+`|"[^"]+"|'[^']+'"""
WORD = r"[^\W\d]\w*"
POWER = r".[⁰¹²³⁴-⁹⁺⁻]+"  # which would pass for plain digits: 10² for 102

Token = str | float | int  # an operator, a number, or a name's place


@dataclass(frozen=True)
class Requirement:
    """It holds where a weighted sum of the inputs and the predictions is at most `limit`."""

    text: str
    of_inputs: Array
    of_values: Array  # for each column of `Predictor.values`
    limit: float
    is_equality: bool
    is_strict: bool

    def excess(self, rows: Array, values: Array) -> Array:
        """By how much each row breaks it, in the user's units. A row with a gap in the sum breaks it by NaN."""
        weights = np.concatenate([self.of_inputs, self.of_values])
        terms = np.hstack([rows, values])[:, weights != 0] * weights[weights != 0]
        over = terms.sum(axis=1) - self.limit
        rounding = LAST_BITS * abs(terms).sum(axis=1) + np.finfo(np.float32).tiny
        if self.is_strict:
            return np.maximum(over + rounding, 0)
        return np.maximum((abs(over) if self.is_equality else over) - rounding, 0)


def read_requirements(text: str, schema: Schema, targets: Targets) -> list[Requirement]:
    """One for each comparison, so `1 <= x <= 2` gives two."""
    parser = _Parser(text, [*schema.names, *targets.value_names])
    sides, comparisons = parser.sides()
    requirements = []
    for (left, right), comparison in zip(pairwise(sides), comparisons, strict=True):
        difference = right - left if comparison.startswith(">") else left - right
        of_inputs, of_values, (constant,) = np.split(difference, [len(schema.columns), -1])
        if not difference[:-1].any() or not np.isfinite(difference).all():
            raise parser.unreadable()
        for index in np.flatnonzero(of_inputs):
            if schema.columns[index].kind != "number":
                raise BpnnError(Message("optimum.not_a_number", name=schema.names[index], text=text))
        if comparison == "=" and of_values.any():
            raise BpnnError(Message("optimum.exact_prediction", text=text))
        requirements.append(
            Requirement(
                text, of_inputs, of_values, -constant, is_equality=comparison == "=", is_strict=comparison in ("<", ">")
            )
        )
    return requirements


def is_a_number(name: str) -> bool:
    """Such a name has to be quoted in a limit."""
    return re.fullmatch(NUMBER, loosely(name)) is not None


def _plain(text: str) -> str:
    """With one form of each letter, and single spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).split())


class _Parser:
    """A linear expression is an array: a weight for each name, and then a constant."""

    def __init__(self, text: str, names: list[str]) -> None:
        self.text = text
        self.names = names
        # Case counts only where it tells names apart, as with T and t. Of equals, the first wins.
        last_first = list(enumerate(names))[::-1]
        self.places = {spell(name): place for spell in (loosely, _plain) for place, name in last_first}

    def unreadable(self) -> BpnnError:
        return BpnnError(Message("optimum.bad_requirement", text=self.text[:LONGEST]))

    def sides(self) -> tuple[list[Array], list[str]]:
        """The expressions, and the comparisons between them."""
        if len(self.text) > LONGEST or self._has_a_power():
            raise self.unreadable()
        sides: list[list[Token]] = [[]]
        comparisons = []
        for token in self._tokens():
            if token in COMPARISONS:
                comparisons.append(str(token))
                sides.append([])
            else:
                sides[-1].append(token)
        if not comparisons:
            raise self.unreadable()
        return [self._sum(side) for side in sides], comparisons

    def _has_a_power(self) -> bool:
        """Other than within a name, such as `area (m²)`."""
        names = " ".join(self.names).casefold()
        return any(power not in names for power in re.findall(POWER, self.text.casefold()))

    def _tokens(self) -> Iterator[Token]:
        """A known name comes first, and the longest, so a name may hold spaces, brackets and signs."""
        operators = COMPARISONS | SIGNS
        bare = sorted((name for name in self.places if name and not is_a_number(name)), key=len, reverse=True)
        names = "|".join(re.escape(name) + (r"(?!\w)" if name[-1].isalnum() else "") for name in bare) or "(?!)"
        pattern = rf"(?P<name>{names})|(?P<quoted>{QUOTED})|(?P<number>{NUMBER})|(?P<word>{WORD})|[<>=]=|\S"
        for match in re.finditer(pattern, _plain(self.text), re.IGNORECASE):
            if match["number"]:
                yield float(match[0])
            elif match.lastgroup:
                yield self._place(match[0][1:-1].strip() if match["quoted"] else match[0])
            elif match[0] in operators:
                yield operators[match[0]]
            else:
                raise self.unreadable()

    def _place(self, name: str) -> int:
        for spelling in (name, loosely(name)):
            if spelling in self.places:
                return self.places[spelling]
        raise unknown("column", name, self.names)

    def _sum(self, tokens: list[Token]) -> Array:
        terms: list[list[Token]] = [[]]
        for token in tokens:
            if token in ("+", "-") and terms[-1] and not isinstance(terms[-1][-1], str):
                terms.append([])
            terms[-1].append(token)
        return np.sum([self._product(term) for term in terms], axis=0)

    def _product(self, tokens: list[Token]) -> Array:
        """Numbers and at most one name, as in `-2 * x / 3` or `2x`."""
        factor = 1.0
        place = None
        operator: Token | None = "*"  # that which waits for its operand
        for token in tokens:
            match token:
                case "+" | "-":
                    factor *= -1 if token == "-" else 1
                    continue
                case "*" | "/" if operator is None:
                    operator = token
                    continue
                case int() if place is None and operator != "/":
                    place = token
                case float() if operator == "*":
                    factor *= token
                case float() if operator == "/" and token:
                    factor /= token
                case _:
                    raise self.unreadable()
            operator = None
        if operator or not np.isfinite(factor):
            raise self.unreadable()
        term = np.zeros(len(self.names) + 1)
        term[-1 if place is None else place] = factor
        return term
