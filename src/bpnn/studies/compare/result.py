"""The results of races, as numbers, text and a page."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from bpnn.engine.kernels.losses import LOSSES
from bpnn.engine.options import Options
from bpnn.messages import Language
from bpnn.names import LANGUAGES
from bpnn.report.blocks import Block, Heading, Paragraph, Tabular
from bpnn.report.charts import Axis, Chart, Series, curve
from bpnn.report.page import Page
from bpnn.report.result import Result
from bpnn.report.text import figure
from bpnn.studies.compare.race import Quartiles, Race, RivalRuns
from bpnn.studies.trace.step import deltas_at


@dataclass(repr=False)
class Comparison(Result):
    """What `bpnn.compare` found. Print it for the tables; a notebook shows the charts too.

    In every method, `lang` is the language of the words: `en` or `zh`.

    Attributes:
        races: One for each problem, with a result for each rival.
    """

    races: list[Race]

    def to_dict(self, lang: str = "en") -> dict[str, object]:
        """Every number of the tables, ready for JSON."""
        say = LANGUAGES[lang]
        return {"races": [_race_as_dict(race, say) for race in self.races]}

    def heading(self, say: Language) -> str:
        return say("race.page_title")

    def subheading(self, say: Language) -> str:
        return say("race.page_subtitle")

    def blocks(self, say: Language) -> list[Block]:
        """A table and the learning curves for each race."""
        return [block for race in self.races for block in _race_blocks(race, say)]

    def page(self, lang: str = "en") -> Page:
        """Those, and why losses differ. `page().save("compare.html")` writes them."""
        page = super().page(lang)
        page.blocks += _why_losses_differ(self.races[0], LANGUAGES[lang])
        return page

    def to_frame(self) -> pl.DataFrame:
        """A row for each race, rival and learning rate."""
        rows = [{"race": str(race.title), **result.to_dict()} for race in self.races for result in race.results]
        return pl.json_normalize(rows, separator="_", infer_schema_length=None)


def _race_as_dict(race: Race, say: Language) -> dict[str, object]:
    return {
        "title": say.show(race.title),
        "goal": race.options.goal,
        "seeds": len(race.starts),
        "results": [result.to_dict() for result in race.results],
    }


def _race_blocks(race: Race, say: Language) -> list[Block]:
    rules = say("race.rules", starts=len(race.starts), goal=race.options.goal, epochs=race.options.max_iter)
    blocks: list[Block] = [Heading(say.show(race.title)), Paragraph(rules), _table(race, say)]

    at_common_rate = [result for result in race.results if not result.own_rate]
    blocks.append(_learning_curves(say("race.at_common_rate"), "race-common-rate", at_common_rate, say))
    if any(result.own_rate for result in race.results):
        # A rival that has no rate is at its best already.
        at_best = [result for result in race.results if result.own_rate or result.options.learning_rate is None]
        blocks.append(_learning_curves(say("race.at_best_rate"), "race-best-rate", at_best, say))
    # If every run diverged, there is nothing to draw.
    return [block for block in blocks if not isinstance(block, Chart) or block.marks]


def _table(race: Race, say: Language) -> Tabular:
    header = ["", say("race.learning_rate"), say("race.reached"), say("race.epochs"), say("race.milliseconds")]
    header += [say("race.test_score", score=say(f"score.{key}")) for key in race.results[0].scores]
    common_rate_first = sorted(race.results, key=lambda result: result.own_rate)
    return Tabular([header, *(_row(result, say) for result in common_rate_first)], left=2)


def _row(result: RivalRuns, say: Language) -> list[str | float]:
    scores = [say("list.undefined") if score is None else score for score in result.scores.values()]
    return [
        result.name,
        _rate(result, say),
        _reached(result, say),
        _spread(result.to_goal("n_iter"), say, digits=3),
        _spread(result.to_goal("seconds"), say, digits=2, scale=1000),
        *scores,
    ]


def _reached(result: RivalRuns, say: Language) -> str:
    if result.diverged:
        return say("race.diverged", reached=result.reached, diverged=result.diverged)
    return f"{result.reached:.0%}"


def _rate(result: RivalRuns, say: Language) -> str:
    rate = result.options.learning_rate
    if rate is None:
        return say("race.no_rate")
    if result.own_rate:
        return say("race.best_rate", rate=rate)
    return f"{rate:g}"


def _spread(quartiles: Quartiles, say: Language, *, digits: int, scale: float = 1.0) -> str:
    """As in `12 (9 to never)`."""
    never = say("race.never")
    if quartiles.lower == math.inf:
        return never
    lower, median, upper = (never if value == math.inf else figure(value * scale, digits) for value in quartiles)
    return say("race.spread", median=median, lower=lower, upper=upper)


def _learning_curves(title: str, name: str, results: list[RivalRuns], say: Language) -> Chart:
    lines = []
    for colour, result in enumerate(results):
        errors = result.median_curve()
        if errors.size:
            lines.append(curve(errors, result.name, colour))
    return Chart(title, lines, Axis(say("race.epoch"), "log"), Axis(say("race.median_error"), "log"), name=name)


def _why_losses_differ(race: Race, say: Language) -> list[Block]:
    """How hard each loss pulls on a tanh output, if there are several losses to tell apart."""
    entered = dict.fromkeys(result.options.loss for result in race.results)
    losses = [loss for loss in entered if _takes_tanh(loss)]
    if len(losses) < 2:
        return []
    nets = np.linspace(-5, 5, 201)
    lines = []
    for colour, loss in enumerate(losses):
        deltas = deltas_at(nets, target=1, activation="tanh", steepness=1, options=Options(loss=loss))
        lines.append(Series(nets, deltas, loss, colour))
    across = Axis(say("race.net_input"))
    chart = Chart(say("race.delta_chart"), lines, across, Axis("δ = ∂E/∂net"), name="deltas", wide=True)
    return [Heading(say("race.why")), chart]


def _takes_tanh(loss: str) -> bool:
    outputs = LOSSES[loss].ranges
    return outputs is None or "tanh" in outputs
