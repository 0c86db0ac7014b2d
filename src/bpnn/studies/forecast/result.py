"""A forecast, as numbers, text and a page."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.data.tables.dates import HOUR
from bpnn.data.tables.header import unique_names
from bpnn.messages import Language, Message, listed
from bpnn.names import LANGUAGES
from bpnn.report.blocks import Block, Heading, Items, Paragraph, Tabular
from bpnn.report.charts import BLUE, GREEN, ORANGE, VERMILION, Axis, Band, Chart, Mark, Series
from bpnn.report.formats import as_text
from bpnn.report.result import Result
from bpnn.report.text import digits_for, figure, figures
from bpnn.studies.forecast.blend import Projection
from bpnn.studies.forecast.groups import Groups
from bpnn.studies.forecast.holdout import Holdout, Scores
from bpnn.studies.forecast.timeline import Timeline, TimeUnit, Upcoming

# Limits on what is shown.
SHOWN_SERIES = 12  # the largest, in charts and in the table of steps
SHOWN_ROWS = 500  # of that table, unless one series has more
SUMMARY_ROWS = 24  # likewise, in a summary
SHOWN_DESIGNS = 6  # the others are summed up


@dataclass
class Outlook:
    """One target's past, its forecast, and how the same method did on the last steps without having seen them.

    Attributes:
        past: (series, steps), the measured values so far; NaN in a gap.
        future: The forecast, its intervals, and the designs that made it.
        trial: None if the series is too short for a test.
    """

    past: Array
    future: Projection
    trial: Holdout | None = None

    @property
    def scores(self) -> Scores:
        """The test's `rmse`, `mae`, `mape` and so on, for `bpnn`, `naive`, `seasonal_naive` and `last_year`."""
        return self.trial.scores if self.trial else {}

    @property
    def verdict(self) -> str:
        """Against the best baseline in the test: `better`, `unclear`, `no_better`, or else `untested`."""
        return self.trial.margin.outcome if self.trial and self.scores else "untested"

    def scores_of(self, series: int) -> Scores:
        return self.trial.by_series[series] if self.trial else {}


@dataclass(repr=False)
class Forecast(Result):
    """What `bpnn.forecast` expects: `values` at `times`, between `low` and `high`.

    Each has a row for each step. With several series, the steps of one follow those of another, and `series` says
    whose each row is. Print it for the tables; a notebook shows the charts too. In every method, `lang` is the
    language of the words: `en` or `zh`.

    Attributes:
        outlooks: The details of each target, by its name.
        groups: The names of the series.
        timeline: The time of each step.
        upcoming: The steps ahead.
        time_label: The name of the column of times, or a word for them if there was not just one.
        coverage: The share of true values that the intervals should hold.
        notes: What was decided about the table. `str` gives a note's text.
    """

    outlooks: dict[str, Outlook]
    groups: Groups
    timeline: Timeline
    upcoming: Upcoming
    time_label: str | Message
    coverage: float
    notes: list[Message]

    @property
    def values(self) -> Array:
        """The forecast: (rows,) for one target, or (rows, targets)."""
        return _side_by_side([outlook.future.values for outlook in self.outlooks.values()])

    @property
    def low(self) -> Array:
        """The lower ends of the intervals, shaped like `values`."""
        return _side_by_side([outlook.future.low for outlook in self.outlooks.values()])

    @property
    def high(self) -> Array:
        """The upper ends of the intervals, shaped like `values`."""
        return _side_by_side([outlook.future.high for outlook in self.outlooks.values()])

    @property
    def times(self) -> list[str] | list[float]:
        """The time of each row: a date as ISO text, or a number."""
        return self.upcoming.times * len(self.groups)

    @property
    def series(self) -> list[str]:
        """The name of each row's series. Empty if the table was just one."""
        return np.repeat(self.groups.titles, len(self.upcoming.steps)).tolist()

    def to_frame(self) -> pl.DataFrame:
        """Each row's series and time, and each target's `NAME_predicted`, `NAME_low` and `NAME_high`.

        With several series, `NAME_test_mae` is that series' error in the test.
        """
        series = np.repeat(np.arange(len(self.groups)), len(self.upcoming.steps))
        columns = [names[series] for names in self.groups.names]
        columns.append(pl.Series(str(self.time_label), self.times, strict=False))
        for name, outlook in self.outlooks.items():
            future = outlook.future
            parts = {"predicted": future.values, "low": future.low, "high": future.high}
            columns += [pl.Series(f"{name}_{part}", values.ravel()) for part, values in parts.items()]
            if self.groups.names.width:
                errors = [outlook.scores_of(one).get("bpnn", {}).get("mae") for one in range(len(self.groups))]
                columns.append(pl.Series(f"{name}_test_mae", errors, pl.Float64)[series])
        return pl.DataFrame(dict(zip(unique_names([column.name for column in columns]), columns, strict=True)))

    def to_dict(self, lang: str = "en") -> dict[str, object]:
        """Every number, ready for JSON. Only the notes follow `lang`; keys are always English."""
        say = LANGUAGES[lang]
        outlooks = self.outlooks.items()
        result = {
            "targets": list(self.outlooks),
            "times": self.times,
            "forecast": self.values.tolist(),
            "low": self.low.tolist(),
            "high": self.high.tolist(),
            "coverage": self.coverage,
            "scores": {name: outlook.scores for name, outlook in outlooks},
            "verdict": {name: outlook.verdict for name, outlook in outlooks},
            "method": {name: _shares_by_name(outlook.future) for name, outlook in outlooks},
            "notes": [say.show(note) for note in self.notes],
        }
        if titles := self.groups.titles:
            by_series = {
                title: {name: outlook.scores_of(series) for name, outlook in outlooks}
                for series, title in enumerate(titles)
            }
            return result | {"group": self.groups.names.columns, "series": self.series, "series_scores": by_series}
        return result

    @property
    def asides(self) -> list[Message]:
        return self.notes

    def heading(self, say: Language) -> str:
        return say("forecast.page_title", names=listed(self.outlooks))

    def blocks(self, say: Language) -> list[Block]:
        blocks: list[Block] = []
        most_series = int(np.clip(SHOWN_ROWS // len(self.upcoming.steps), 1, SHOWN_SERIES))
        for name, outlook in self.outlooks.items():
            shown = np.sort(np.argsort(-abs(outlook.future.values).sum(axis=1), kind="stable")[:most_series]).tolist()
            blocks += [Heading(name), _verdict_block(outlook, say)]
            if len(shown) < len(self.groups):
                blocks.append(Paragraph(say("forecast.largest", shown=len(shown), count=len(self.groups))))
            blocks += [self._chart(name, outlook, series, say) for series in shown]
            blocks += [self._table(outlook.future, shown, say), *_method_blocks(outlook.future, say)]
            if outlook.trial and outlook.scores:
                blocks += _test_blocks(outlook.trial, say)
                if self.groups.titles:
                    blocks += self._blocks_by_series(outlook.trial, shown, say)
        return blocks

    def summary(self, lang: str = "en") -> str:
        """As `to_text`, but a forecast of many rows is summed up in a line."""
        if len(self.times) <= SUMMARY_ROWS:
            return self.to_text(lang)
        say = LANGUAGES[lang]
        first, last = self.upcoming.times[0], self.upcoming.times[-1]
        blocks: list[Block] = []
        for name, outlook in self.outlooks.items():
            values = outlook.future.values
            mean, lowest, highest = figures([float(values.mean()), float(values.min()), float(values.max())])
            facts = {"first": first, "last": last, "mean": mean, "lowest": lowest, "highest": highest}
            blocks += [
                Heading(name),
                _verdict_block(outlook, say),
                Paragraph(say("forecast.summary", count=values.size, **facts)),
            ]
            if outlook.trial and outlook.scores:
                blocks += _test_blocks(outlook.trial, say)
        return as_text(blocks)

    def _chart(self, name: str, outlook: Outlook, series: int, say: Language) -> Chart:
        future = outlook.future
        past = outlook.past[series]
        steps = np.arange(len(past))
        shown = steps[-np.clip(6 * len(self.upcoming.steps), 60, 1000) :]  # six horizons, within reason
        ahead = self._places(self.upcoming.steps)
        interval = say("forecast.interval", coverage=self.coverage)
        low, high = future.low[series], future.high[series]
        # One step is no line and no area, so it is drawn as dots and a bar.
        has_lines = len(ahead) > 1
        marks: list[Mark] = [
            Band(ahead, low, high, interval) if has_lines else Series(2 * ahead, [*low, *high], interval, ORANGE),
            Series(self._places(shown), past[shown], say("forecast.measured"), BLUE),
        ]
        if outlook.trial:
            trial = outlook.trial.values[series]
            tested = self._places(steps[-len(trial) :])
            marks.append(Series(tested, trial, say("forecast.test"), GREEN, "dotted" if len(trial) > 1 else "dots"))
        marks.append(
            Series(ahead, future.values[series], say("forecast.forecast"), VERMILION, "trail" if has_lines else "dots")
        )
        title = f"{name}: {self.groups.titles[series]}" if self.groups.titles else name
        wide = len(self.groups) == 1
        return Chart(title, marks, self._time_axis(say), Axis(name), name=f"forecast-{title}", wide=wide)

    def _places(self, steps: Array) -> list[str] | list[float]:
        """On a chart's axis. Times of day come round again, so there they are hours from the first midnight."""
        timeline = self.timeline
        if timeline.unit is TimeUnit.TIME_OF_DAY:
            return ((timeline.start + timeline.step * steps) / HOUR).tolist()
        return replace(timeline, zone=None).labels(steps)

    def _time_axis(self, say: Language) -> Axis:
        if self.timeline.unit is TimeUnit.TIME_OF_DAY:
            return Axis(say("forecast.hours"))
        return Axis(self._time_title(say), "linear" if self.timeline.unit is TimeUnit.NUMBER else "dates")

    def _table(self, future: Projection, shown: list[int], say: Language) -> Tabular:
        names = self.groups.names
        header = [*names.columns, self._time_title(say), say("forecast.forecast")]
        rows: list[list[object]] = [[*header, say("forecast.low", coverage=self.coverage), say("forecast.high")]]
        times = self.upcoming.times
        for series in shown:
            own_names = [str(column[series]) for column in names]
            numbers = np.column_stack([future.values[series], future.low[series], future.high[series]]).tolist()
            rows += [[*own_names, str(time), *step] for time, step in zip(times, numbers, strict=True)]
        # Steps are told apart, unless they differ by next to nothing beside their intervals.
        spread = max(np.ptp(future.values[shown]), np.min(future.high[shown] - future.low[shown]) / 10)
        return Tabular(rows, left=1 + names.width, digits=digits_for(future.values[shown].flat, 5, spread))

    def _blocks_by_series(self, trial: Holdout, shown: list[int], say: Language) -> list[Block]:
        titles = self.groups.titles
        rows: list[list[object]] = [["", *(say(f"forecast.{name}") for name in trial.scores)]]
        for series in shown:
            if scores := trial.by_series[series]:
                rows.append([titles[series], *(own["mae"] for own in scores.values())])
        return [Paragraph(say("forecast.by_series")), Tabular(rows)]

    def _time_title(self, say: Language) -> str:
        return say.show(self.time_label) if isinstance(self.time_label, Message) else self.time_label


def _side_by_side(targets: list[Array]) -> Array:
    matrix = np.column_stack([values.ravel() for values in targets])
    return matrix[:, 0] if len(targets) == 1 else matrix


def _verdict_block(outlook: Outlook, say: Language) -> Paragraph:
    """Whether the forecast beat the best baseline in the test."""
    if not (outlook.trial and outlook.scores):
        return Paragraph(say("forecast.untested"), "warning")
    outcome, baseline, error, baseline_error = outlook.trial.margin
    errors = {"error": figure(error, 3), "baseline_error": figure(baseline_error, 3)}
    text = say(f"forecast.{outcome}", baseline=say(f"forecast.{baseline}"), **errors)
    return Paragraph(text, "good" if outcome == "better" else "fair")


def _shares_by_name(future: Projection) -> dict[str, float]:
    return {str(design.description): share for design, share in future.designs.items()}


def _method_blocks(future: Projection, say: Language) -> list[Block]:
    main = dict(islice(future.designs.items(), SHOWN_DESIGNS))
    lines = [say("forecast.share", share=share, design=design.description) for design, share in main.items()]
    if others := len(future.designs) - len(main):
        lines.append(say("forecast.other_designs", share=1 - sum(main.values()), count=others))
    return [Paragraph(say("forecast.blend")), Items(lines)]


def _test_blocks(trial: Holdout, say: Language) -> list[Block]:
    keys = ("rmse", "mae", "mape")
    rows: list[list[str | float]] = [["", *(say(f"score.{key}") for key in keys)]]
    for name, scores in trial.scores.items():
        shown = (scores[key] for key in keys)
        cells = [say("list.undefined") if score is None else score for score in shown]
        rows.append([say(f"forecast.{name}"), *cells])
    return [Paragraph(say("forecast.tested", steps=trial.values.shape[1], origins=trial.truth.shape[1])), Tabular(rows)]
