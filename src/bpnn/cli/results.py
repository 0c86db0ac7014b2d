"""A model's facts and scores, as `train` and `inspect` both show them."""

from typing import Any

from bpnn.model import Model
from bpnn.modelling.scores import TITLES
from bpnn.modelling.summary import describe_split
from bpnn.tables.table import listed
from bpnn.text import columns, figure


def model_json(model: Model) -> dict[str, Any]:
    facts = {
        "task": model.task,
        "inputs": model.inputs,
        "targets": model.targets,
        "classes": model.classes,
        "description": model.describe(),
    }
    return facts | {key: value for key, value in model.about.items() if key != "reading"}


def _score_table(model: Model, target: str) -> str:
    scores, baseline = (
        {part: by_target[target] for part, by_target in model.about[key].items()} for key in ("scores", "baseline")
    )
    test = scores.get("test", {})
    rows: list[list[Any]] = [
        [target, *scores, *["95% interval"] * bool(test), *(f"linear {part}" for part in baseline)]
    ]
    for key in (key for key in TITLES if key in scores["train"]):
        interval = [" to ".join(figure(end, 3) for end in test["interval"].get(key, []))] if test else []
        rows.append(
            [
                TITLES[key],
                *(part[key] for part in scores.values()),
                *interval,
                *(part[key] for part in baseline.values()),
            ]
        )
    shown = test or scores["train"]
    lines = [
        columns(rows),
        *(f"{TITLES[key]} is undefined, because {why}." for key, why in shown.get("undefined", {}).items()),
    ]
    if classes := shown.get("classes"):
        header = [f"class ({'test' if test else 'train'})", "precision", "recall", "F1", "rows"]
        lines += [
            "",
            columns([header, *([name, *figures.values()] for name, figures in list(classes.items())[:30])], digits=3),
        ]
    return "\n".join(lines)


def model_text(model: Model) -> str:
    about = model.about
    what = (
        f"one of {len(model.classes)} classes"
        if model.classes
        else "a number"
        if model.task == "regression"
        else "labels"
    )
    parts = [
        f"Predicts {listed(model.targets)} as {what}, from {len(model.inputs)} input(s): {listed(model.inputs, 30)}."
    ]
    if search := about.get("size_search"):
        rows = [[row["hidden"], row["error"], row["standard_error"], "chosen" * row["chosen"]] for row in search]
        parts.append(columns([["hidden units", "cross-validated error", "standard error", ""], *rows]))
    parts.append("\n".join(model.describe()))
    if "scores" in about:
        parts += [describe_split(about["split"]), *(_score_table(model, target) for target in model.targets)]
    return "\n\n".join(parts + [f"Warning: {warning}" for warning in about.get("warnings", [])])
