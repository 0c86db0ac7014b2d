"""Writes options.md from the options' declarations: python docs/make_options.py"""

from pathlib import Path

from bpnn.engine.options import TRAINING_OPTIONS
from bpnn.estimators.parameters import SCIKIT_NAMES, SWITCHES
from bpnn.fitting.request import FIT_OPTIONS
from bpnn.fitting.settings import ESTIMATORS, MODEL_OPTIONS
from bpnn.options import by_section, without

PAGE = Path(__file__).with_name("options.md")
OPENING = """# Options

`bpnn.fit` takes these by name, and `bpnn train` with hyphens, as in `--keep-outliers`; its seed is `--seed`. The
estimators take those of the model and the network, and a name in brackets is theirs. The defaults of training are those
of `bpnn.train`. A model's depend on [its solver and its table](reference.md#what-is-chosen-for-one-network).
"""


def page() -> str:
    sections = by_section({**FIT_OPTIONS, **without(TRAINING_OPTIONS, "time_limit", "random_state", "n_jobs")})
    sections[ESTIMATORS.title] = {**by_section(MODEL_OPTIONS)[ESTIMATORS.title], **SWITCHES}
    lines = [OPENING]
    for title, options in sections.items():
        lines += [f"## {title}", "", "| option | meaning |", "| --- | --- |"]
        for name, option in options.items():
            is_renamed = name in SCIKIT_NAMES and option.section == MODEL_OPTIONS[name].section
            theirs = f" (`{SCIKIT_NAMES[name]}`)" if is_renamed else ""
            lines.append(f"| `{name}`{theirs} | {option.description} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
