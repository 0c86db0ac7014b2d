"""The migration from format 2, of release 0.2.0, to format 3. Most of what is new has a default."""

from typing import Any

from msgspec import Struct

# Notes of that release which no later one makes. The language files keep them, so that each still has its translation.
NOTES = ("subjects", "order_is_time", "slips", "slips_learned", "slips_tested")
NEW_NAMES = {
    "teams": "learners",
    "misses": "residuals",
    "footprint": "support",
    "patches": "ellipsoids",
    "tally": "seen_rows",
}


class Mixture(Struct):
    members: list[Any]
    total: Any


class Footprint(Struct):
    mixtures: list[Mixture]


class Schema(Struct):
    columns: list[dict[str, Any]]
    named: Any


class Predictor(Struct):
    schema: Schema
    tail: dict[str, Any] | None
    intervals: dict[str, Any] | None
    footprint: Footprint | None


class Model(Struct):
    """Only the parts that have changed."""

    predictor: Predictor


def migrate(old: Model, description: dict[str, Any]) -> dict[str, Any]:
    """`description` is the whole of which `old` was read. The caller checks the result."""
    predictor = dict(description["predictor"])
    # Dates with a time zone were read in UTC, and text with an offset by its own clock.
    columns = [
        column | {"zone": "UTC" if column.get("kind") == "date" else None} for column in old.predictor.schema.columns
    ]
    predictor["schema"] = {"columns": columns, "named": old.predictor.schema.named}
    if tail := old.predictor.tail:
        predictor["tail"] = tail | {"slopes_below": tail.get("slopes")}
    if intervals := old.predictor.intervals:
        predictor["intervals"] = _renamed(intervals)
    if old.predictor.footprint:
        relations = [
            {"kind": "mixture", "members": one.members, "weights": [1.0] * len(one.members), "total": one.total}
            for one in old.predictor.footprint.mixtures
        ]
        unchanged = {name: value for name, value in predictor["footprint"].items() if name != "mixtures"}
        predictor["footprint"] = _renamed(unchanged) | {"relations": relations}
    return description | {"predictor": _renamed(predictor)}


def _renamed(fields: dict[str, Any]) -> dict[str, Any]:
    return {NEW_NAMES.get(name, name): value for name, value in fields.items()}
