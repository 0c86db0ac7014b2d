"""A dynamic model's test, by a free run beside the linear model's; and its report."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.fitting.dynamic.lags import autocorrelations, correlations
from bpnn.messages import Language, Message, listed
from bpnn.names import LANGUAGES
from bpnn.predictor.intervals import USUAL_COVERAGE
from bpnn.predictor.logs import Simulation, simulate
from bpnn.predictor.plant import FittedPlant, Log, Plant, RunScores, run_members
from bpnn.report.blocks import Block, Heading, Items, Paragraph, Tabular
from bpnn.report.charts import BLACK, BLUE, GREY, ORANGE, Axis, Band, Chart, Guide, Mark, Series
from bpnn.report.page import Page
from bpnn.report.result import Result
from bpnn.report.text import percent

GOOD, FAIR = 0.9, 0.5  # R² of the free run
SHOWN_ROWS = 1500
SHOWN_INPUTS = 6
SHOWN_LAGS = 40
SETTLING_ROWS = 2000
SETTLED = 0.02  # of a step response's range


@dataclass
class FreeRun:
    """All of a log, of which some outputs were given to start from and the others are scored."""

    log: Log
    is_scored: Array
    truth: Array
    simulated: Simulation
    linear: Array
    one_step: Array

    @classmethod
    def of(cls, plant: Plant, log: Log, is_known: Array) -> Self:
        start = log.knowing(is_known)
        linear = plant.in_units(run_members(plant.linear, start, plant.limits))
        return cls(
            log,
            ~is_known,
            plant.in_units(log.Y),
            simulate(plant, start, USUAL_COVERAGE),
            linear,
            plant.run(log),
        )

    def scores(self, targets: list[str]) -> dict[str, RunScores]:
        """Of the targets that were measured in any scored row."""
        counted = self.is_scored[:, None] & ~np.isnan(self.truth)
        return {name: self._scores(counted[:, k], k) for k, name in enumerate(targets) if counted[:, k].any()}

    def _scores(self, rows: Array, k: int) -> RunScores:
        truth = self.truth[rows, k]
        values, low, high = (part[rows, k] for part in self.simulated)
        runs = (values, self.linear[rows, k], self.one_step[rows, k])
        rmse, linear, one_step = (float(np.sqrt(np.mean(np.square(run - truth)))) for run in runs)
        r2, linear_r2 = (float(1 - error**2 / truth.var()) if np.ptp(truth) else None for error in (rmse, linear))
        return RunScores(
            len(truth), rmse, r2, linear, linear_r2, one_step, float(np.mean((low <= truth) & (truth <= high)))
        )


@dataclass(repr=False)
class SimulationReport(Result):
    """How well a dynamic model simulates, and what it is.

    Attributes:
        scores: By target: the `rmse` and `r2` of the free run, the linear model's, and the one-step error.
    """

    model: FittedPlant
    scores: dict[str, RunScores]
    run: FreeRun | None = None

    def heading(self, say: Language) -> str:
        return say("dynamic.title", names=listed(self.model.plant.targets))

    @property
    def asides(self) -> list[Message]:
        return self.model.origin.notes

    def blocks(self, say: Language) -> list[Block]:
        blocks: list[Block] = [block for entry in self.scores.items() for block in _verdict(*entry, say)]
        if self.scores:
            keys = ("free_rmse", "free_r2", "linear_rmse", "one_step", "covered")
            header = ["", *(say(f"dynamic.{key}") for key in keys)]
            rows = [
                [name, s.rmse, s.r2, s.linear_rmse, s.one_step_rmse, f"{s.coverage:.0%}"]
                for name, s in self.scores.items()
            ]
            blocks += [Tabular([header, *rows]), Paragraph(say("dynamic.about_one_step"))]
        else:
            blocks.append(Paragraph(say("dynamic.untested"), "warning"))
        blocks.append(Items([say.show(line) for line in describe_plant(self.model.plant)]))
        return blocks

    def page(self, lang: str = "en") -> Page:
        page, say, plant = super().page(lang), LANGUAGES[lang], self.model.plant
        steps = _step_responses(plant)
        for k, name in enumerate(plant.targets):
            page.blocks.append(Heading.among(name, k, len(plant.targets)))
            if self.run and name in self.scores:
                page.blocks += [_run_chart(self.run, k, name, say), *_residual_charts(self.run, plant, k, say)]
            page.blocks += _step_charts(steps, plant, k, say)
        return page

    def to_dict(self, lang: str = "en") -> dict[str, object]:
        say, plant = LANGUAGES[lang], self.model.plant
        return {
            "task": "dynamic",
            "inputs": plant.schema.names,
            "targets": plant.targets,
            "rows": self.model.origin.rows,
            "scores": {"test": {name: asdict(one) for name, one in self.scores.items()}},
            "description": [say.show(line) for line in describe_plant(plant)],
            "notes": [say.show(note) for note in self.asides],
        }

    def to_frame(self) -> pl.DataFrame:
        return pl.DataFrame([{"target": name, **asdict(one)} for name, one in self.scores.items()])


def _verdict(name: str, scores: RunScores, say: Language) -> Iterator[Block]:
    r2 = scores.r2 or 0.0
    role = "good" if r2 >= GOOD else "fair" if r2 >= FAIR else "poor"
    facts = {"rows": scores.rows, "r2": r2, "share": percent(r2), "rmse": scores.rmse, "linear": scores.linear_rmse}
    yield Paragraph(say(f"dynamic.{role}", name=name, **facts), role)
    if scores.coverage < 1 - 2 * (1 - USUAL_COVERAGE):
        yield Paragraph(say("dynamic.narrow", name=name, share=scores.coverage), "warning")


def describe_plant(plant: Plant) -> list[Message]:
    units = [member.net.units for member in plant.members]
    facts = {"count": len(units), "weights": sum(member.net.weights.size for member in plant.members)}
    lines = [Message("dynamic.networks", units=max(units), **facts) if any(units) else Message("dynamic.all_linear")]
    leader = max(plant.members, key=lambda member: member.share).taps
    spans = []
    for signal, name in enumerate([*plant.schema.names, *plant.targets]):
        if signal in leader[:, 0]:
            first, last = leader[leader[:, 0] == signal, 1].min(), leader[leader[:, 0] == signal, 2].max()
            spans.append(Message("dynamic.span", name=name, first=int(first), last=int(last)))
    return [*lines, Message("dynamic.lags", spans=listed(spans, 12))]


def _run_chart(run: FreeRun, k: int, name: str, say: Language) -> Chart:
    scored = np.flatnonzero(run.is_scored)
    rows = np.arange(scored[0], min(scored[-1] + 1, scored[0] + SHOWN_ROWS))
    values, low, high = (part[rows, k] for part in run.simulated)
    measured = rows[~np.isnan(run.truth[rows, k])]
    marks: list[Mark] = [
        Band(rows + 1, low, high, say("dynamic.interval"), BLUE),
        Series(rows + 1, run.linear[rows, k], say("dynamic.linear"), ORANGE, "dotted"),
        Series(
            measured + 1,
            run.truth[measured, k],
            say("dynamic.measured"),
            BLACK,
            "line" if len(measured) == len(rows) else "points",
        ),
        Series(rows + 1, values, say("dynamic.simulated"), BLUE),
    ]
    note = say("dynamic.first_shown", count=len(rows)) if rows[-1] < scored[-1] else ""
    return Chart(
        say("dynamic.run_title"),
        marks,
        Axis(say("dynamic.step")),
        Axis(name),
        name=f"free-run-{name}",
        note=note,
        wide=True,
    )


def _residual_charts(run: FreeRun, plant: Plant, k: int, say: Language) -> Iterator[Chart]:
    """Of the free run's residuals. Noise may be like itself, but a likeness to an input is dynamics left unlearned."""
    name = plant.targets[k]
    residuals = (run.truth - run.simulated.values)[run.is_scored, k]
    lags = np.arange(min(SHOWN_LAGS, len(residuals) // 4) + 1)
    across = Axis(say("dynamic.lag"))
    up = Axis(say("dynamic.correlation"), limits=(-1, 1))
    zero = Guide(lags[[0, -1]], [0, 0])
    own = Series(lags, autocorrelations(residuals, lags[-1]).clip(-1, 1), colour=GREY, style="trail")
    yield Chart(say("dynamic.own_title"), [zero, own], across, up, name=f"residual-autocorrelation-{name}")
    inputs = zip(plant.schema.names[:SHOWN_INPUTS], run.log.U[run.is_scored].T, strict=False)
    marks = [
        Series(lags, correlations(residuals, u, lags[-1]).clip(-1, 1), label, colour)
        for colour, (label, u) in enumerate(inputs)
    ]
    yield Chart(
        say("dynamic.cross_title"),
        [zero, *marks],
        across,
        up,
        name=f"residual-input-correlation-{name}",
        note=say("dynamic.cross_note"),
    )


def _step_responses(plant: Plant) -> Array:
    """(inputs, up and down, rows, outputs): the change when an input leaves its mean by half its way to an end."""
    count = len(plant.schema.columns)
    ends = (plant.schema.bounds[::-1] - plant.center[:count]) / plant.scale[:count]
    U = np.zeros((min(count, SHOWN_INPUTS), 2, 2 * SETTLING_ROWS, count))
    for u, own in enumerate(U):
        own[:, SETTLING_ROWS:, u] = ends[:, [u]] / 2
    starts = np.arange(0, U[..., 0].size, 2 * SETTLING_ROWS)
    unmeasured = np.full((U[..., 0].size, len(plant.targets)), np.nan)
    log = Log(U.reshape(-1, count), unmeasured, np.column_stack([starts, starts + 2 * SETTLING_ROWS]))
    outputs = plant.run(log).reshape(*U.shape[:3], -1)
    return outputs[:, :, SETTLING_ROWS - 1 :] - outputs[:, :, [SETTLING_ROWS - 1]]


def _step_charts(responses: Array, plant: Plant, k: int, say: Language) -> Iterator[Chart]:
    target = plant.targets[k]
    for column, center, both in zip(plant.schema.columns, plant.center, responses[..., k], strict=False):
        is_moving = (abs(both - both[:, -1:]) > SETTLED * np.ptp(both)).any(axis=0)
        steps = np.arange(min(both.shape[1], 10 + 2 * np.flatnonzero(is_moving).max(initial=0)))
        levels = [(center + end) / 2 for end in (column.high, column.low)]
        marks = [
            Series(steps - 1, both[side, steps], say("dynamic.step_to", level=float(levels[side])), side)
            for side in range(2)
        ]
        title = say("dynamic.step_title", name=column.name, level=float(center))
        yield Chart(
            title,
            marks,
            Axis(say("dynamic.step")),
            Axis(say("dynamic.change", name=target)),
            name=f"step-{column.name}-{target}",
        )
