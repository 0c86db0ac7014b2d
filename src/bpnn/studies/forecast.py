"""`bpnn.forecast`: a table in, the next steps of its targets out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.documents import charts
from bpnn.documents.blocks import Block, Heading, Items, Paragraph, Table
from bpnn.documents.formats import as_text
from bpnn.documents.page import Page
from bpnn.errors import BpnnError
from bpnn.modelling.frame import Frame
from bpnn.modelling.roles import find_moments, find_targets
from bpnn.modelling.scores import TITLES, score
from bpnn.modelling.sources import as_table
from bpnn.modelling.targets import REGRESSION, Targets
from bpnn.names import find_columns, unknown
from bpnn.studies.autoregression import Series
from bpnn.studies.backtest import Projection, find_seasons, project
from bpnn.studies.timeline import Timeline, arrange, name_gaps
from bpnn.tables.reading import take_hints
from bpnn.tables.table import Hints, listed
from bpnn.tables.table import Table as Source
from bpnn.training.tasks import run_tasks

FEWEST_STEPS, LONGEST_HORIZON, MOST_COLUMNS, SHOWN_STEPS = 20, 10_000, 50, 1000
_CLOCK_NAME = re.compile(r"(?i)t|time|step|period|week|day|month|quarter|hour|year|时间|年份?")


@dataclass
class Outlook:
    """One target's past, its forecast, and how the same method did on the last steps without having seen them."""

    past: Array
    future: Projection
    trial: Array
    scores: dict[str, dict[str, Any]]


@dataclass(repr=False)
class Forecast:
    outlooks: dict[str, Outlook]
    timeline: Timeline
    time_name: str
    coverage: float
    notes: list[str]

    def _of(self, part: str) -> Array:
        columns = np.column_stack([getattr(outlook.future, part) for outlook in self.outlooks.values()])
        return columns[:, 0] if len(self.outlooks) == 1 else columns

    @property
    def values(self) -> Array:
        """(horizon,) for one target, or (horizon, targets); likewise `low` and `high`."""
        return self._of("values")

    @property
    def low(self) -> Array:
        return self._of("low")

    @property
    def high(self) -> Array:
        return self._of("high")

    @property
    def times(self) -> list[Any]:
        return self.timeline.labels(len(next(iter(self.outlooks.values())).past) + np.arange(len(self.values)))

    def to_frame(self) -> pl.DataFrame:
        parts = {"predicted": "values", "low": "low", "high": "high"}
        columns = {
            f"{name}_{end}": getattr(outlook.future, part)
            for name, outlook in self.outlooks.items()
            for end, part in parts.items()
        }
        return pl.DataFrame({self.time_name: self.times} | columns, strict=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "targets": list(self.outlooks),
            "times": self.times,
            "forecast": self.values.tolist(),
            "low": self.low.tolist(),
            "high": self.high.tolist(),
            "coverage": self.coverage,
            "scores": {name: outlook.scores for name, outlook in self.outlooks.items()},
            "method": {
                name: {str(design): share for design, share in outlook.future.designs.items()}
                for name, outlook in self.outlooks.items()
            },
            "notes": self.notes,
        }

    def _chart(self, name: str, outlook: Outlook) -> Block:
        future, count = outlook.future, len(outlook.past)
        shown = np.arange(max(0, count - max(SHOWN_STEPS // 4, min(SHOWN_STEPS, 6 * len(future.values)))), count)
        traces = [
            *charts.band(self.times, future.low, future.high, f"{self.coverage:.0%} interval"),
            charts.series(self.timeline.labels(shown), outlook.past[shown], "measured", colour=0),
            charts.series(
                self.timeline.labels(np.arange(count - len(outlook.trial), count)),
                outlook.trial,
                "test",
                colour=2,
                line={"dash": "dot"},
            ),
            charts.series(self.times, future.values, "forecast", "lines+markers", 5, marker={"size": 4}),
        ]
        return charts.chart(name, traces, self.time_name, name, wide=True, height=400)

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        for name, outlook in self.outlooks.items():
            future, keys = outlook.future, ("rmse", "mae", "mape")
            rows = zip(
                map(str, self.times), future.values.tolist(), future.low.tolist(), future.high.tolist(), strict=True
            )
            blocks += [
                Heading(name),
                self._chart(name, outlook),
                Table([[self.time_name, "forecast", f"{self.coverage:.0%} low", "high"], *rows], digits=5),
                Paragraph("A blend, chosen by a rolling back-test:"),
                Items([f"{share:.0%}: {design}" for design, share in future.designs.items()]),
            ]
            if outlook.scores:
                blocks += [
                    Paragraph(
                        f"As a test, the whole method forecast the last {len(outlook.trial)} steps without having "
                        "seen them:"
                    ),
                    Table(
                        [
                            ["", *(TITLES[key] for key in keys)],
                            *(
                                [method.replace("_", " "), *(scores[key] for key in keys)]
                                for method, scores in outlook.scores.items()
                            ),
                        ]
                    ),
                ]
        return blocks

    def page(self) -> Page:
        return Page(f"Forecast of {listed(self.outlooks)}", " ".join(self.notes), self.blocks())

    def _repr_html_(self) -> str:
        return self.page()._repr_html_()

    def __repr__(self) -> str:
        return as_text(self.blocks())


def _clock(source: Source, frame: pl.DataFrame, targets: list[str], time: str | None) -> tuple[Array, bool, list[str]]:
    """The rows' times, whether they are dates, and the columns that give them. With none, the rows are in order."""
    names = find_columns([time], frame.columns) if time else [name for name in frame.columns if name not in targets]
    if found := find_moments(pl.DataFrame([frame[name] for name in names])):
        return found[0], True, found[1]
    for name in names:
        if frame[name].dtype.is_numeric() and (time or (frame[name].is_unique().all() and _CLOCK_NAME.fullmatch(name))):
            return frame[name].to_numpy(), False, [name]
    if time:
        raise BpnnError(f"{time!r} holds neither dates nor numbers, so it cannot be the time.")
    return np.arange(1.0, frame.height + 1), False, []


def _future_rows(future: Any, source: Source) -> pl.DataFrame:
    """Each of its columns must be one of the series' own: a misspelt driver would silently count for nothing."""
    frame = as_table(future, Hints(known=source.styles)).frame
    return pl.DataFrame([column.alias(find_columns([column.name], source.frame.columns)[0]) for column in frame])


def _driver_columns(column: pl.Series) -> list[Array]:
    """Numbers as they are; labels as a flag for each of the commonest few but the first."""
    if column.dtype != pl.String:
        return [Frame.of(column.to_frame()).column(0)]
    levels = column.drop_nulls().alias("level").value_counts().sort("count", "level", descending=True)["level"]
    return [(column == level).cast(pl.Float64).to_numpy() for level in levels[1:8]]


def _carried_forward(values: Array) -> Array:
    """Each gap takes the last value before it."""
    seen = values == values
    return values[np.maximum.accumulate(np.where(seen, np.arange(len(values)), seen.argmax()))]


def _project(
    y: Array,
    horizon: int,
    lagged: list[Array],
    ahead: list[Array],
    line: Timeline,
    given: dict[str, Any],
    coverage: float,
    seed: int,
) -> Projection:
    """Forecasts the steps after y. It is handed nothing later, but for drivers that are known ahead."""
    seen = np.flatnonzero(y == y)
    start, end, total = seen[0], seen[-1] + 1, len(y) + horizon  # this target may start late or end early
    filled = np.interp(np.arange(start, end), seen, y[seen])
    columns = [
        np.array([_carried_forward(c[start:stop]) for c in group if (c[start:end] == c[start:end]).any()])
        .reshape(-1, stop - start)
        .T
        for group, stop in ((lagged, end), (ahead, total))
    ]
    seasons = [given["season"]] if "season" in given else find_seasons(filled, line.seasons)
    result = project(
        Series(filled, *columns), y[start:end] == y[start:end], total - end, seasons, given, coverage, seed
    )
    return Projection(result.values[-horizon:], result.low[-horizon:], result.high[-horizon:], result.designs)


def _outlook(y: Array, future: Projection, trial: Projection | None, line: Timeline, given: dict[str, Any]) -> Outlook:
    if trial is None:
        return Outlook(y, future, np.empty(0), {})
    past, truth = _carried_forward(y[: -len(trial.values)]), y[-len(trial.values) :]
    rivals, seen = {"bpnn": trial.values, "naive": np.full(len(truth), past[-1])}, truth == truth
    if season := given.get("season") or trial.season or next(iter(find_seasons(past, line.seasons)), 0):
        rivals["seasonal_naive"] = np.resize(past[-season:], len(truth))
    targets = Targets(REGRESSION, ["y"], "identity")
    return Outlook(
        y,
        future,
        trial.values,
        {
            name: score(targets, truth[seen, None], values[seen, None])["y"]
            for name, values in rivals.items()
            if seen.any()
        },
    )


def forecast(
    table: Any,
    target: str | Sequence[str] | None = None,
    horizon: int = 12,
    *,
    time: str | None = None,
    future: Any = None,
    coverage: float = 0.9,
    random_state: int = 0,
    n_jobs: int | None = None,
    **options: Any,
) -> Forecast:
    """Continues a series. The table's other columns act as drivers.

    Args:
        table: A file's path, a pandas or polars frame, or a flat array.
        target: The column or columns to forecast; by default the last.
        horizon: How many steps ahead.
        time: The column of times; by default a date, or else the order of the rows.
        future: A table of drivers' values for the steps ahead. Rows at the end of `table` with an
            empty target do the same. Other drivers count only through their past.
        coverage: The share of true values that the intervals should hold.
        random_state: The seed.
        n_jobs: Threads.
        **options: `lags`, `season` (0 for none), `log`, `difference` and `hidden`, which are otherwise
            chosen by a back-test; and hints for reading.
    """
    hints, given = take_hints(options), {name: value for name, value in options.items() if value is not None}
    for name in given.keys() - set(choices := ("lags", "season", "log", "difference", "hidden")):
        raise unknown("option", name, choices)
    if not (
        0 < horizon <= LONGEST_HORIZON
        and 0 < coverage < 1
        and given.get("lags", 1) > 0
        and min(given.values(), default=0) >= 0
    ):
        raise BpnnError(
            f"The horizon must be 1 to {LONGEST_HORIZON:,} steps, the coverage between 0 and 1, and lags at least 1."
        )
    source = as_table({"y": table} if isinstance(table, list) or getattr(table, "ndim", 0) == 1 else table, hints)
    targets, frame, notes = find_targets(source, target), source.frame, list(source.notes)
    if labels := [name for name in targets if frame[name].dtype == pl.String]:
        raise BpnnError(f"{labels[0]!r} holds labels, and a forecast needs numbers. Name another column with --target.")
    if future is not None:
        frame = pl.concat([frame, _future_rows(future, source)], how="diagonal_relaxed")
    usable = [name for name in source.frame.columns if source.styles[name]["kind"] != "ignored"]
    frame = pl.DataFrame([frame[name] for name in usable])
    moments, are_dates, clock = _clock(source, frame[: source.frame.height], targets, time)
    if future is not None and clock and frame[clock[0]][source.frame.height :].count():
        moments = _clock(source, frame, targets, time)[0]
    if undated := int(np.isnan(moments).sum()):
        notes.append(f"Left out {undated:,} row(s) that have no time.")
    if len(moments) - undated < FEWEST_STEPS or min(frame[name].count() for name in targets) < FEWEST_STEPS:
        raise BpnnError(f"A forecast needs at least {FEWEST_STEPS} past values of each target.")
    steps, line, remarks = arrange(moments[moments == moments], are_dates)
    rows = np.flatnonzero(np.append(moments, np.zeros(frame.height - len(moments))) > -np.inf)
    steps = np.append(
        steps, steps.max() + 1 + np.arange(frame.height - len(moments))
    )  # future rows without times follow on

    def on_grid(values: Array) -> Array:
        grid = np.full(steps.max() + 1 + horizon, np.nan)
        grid[steps] = values[rows]
        return grid

    series = {name: on_grid(frame[name].cast(pl.Float64).to_numpy()) for name in targets}
    count = max(np.flatnonzero(y == y)[-1] for y in series.values()) + 1
    others = [
        name for name in usable if name not in targets + clock and source.styles[name]["kind"] in ("number", "category")
    ]
    drivers = {name: list(map(on_grid, _driver_columns(frame[name]))) for name in others[:MOST_COLUMNS]}
    known = [
        name for name, columns in drivers.items() if columns and np.isfinite(columns[0][count : count + horizon]).all()
    ]
    for name in drivers.keys() - known:
        if drivers[name] and (supplied := np.isfinite(drivers[name][0][count:])).any():
            lacking = name_gaps(np.r_[np.zeros(count, bool), ~supplied[:horizon]], line)
            raise BpnnError(
                f"{name!r} has future values, but none for {lacking}. Give those too, or shorten --horizon."
            )
    notes += remarks + [
        f"{name!r} has no value at {name_gaps(gaps, line)}; those steps were bridged."
        for name, y in series.items()
        if (gaps := np.isnan(y[:count])).any()
    ]
    notes += ["No column of times was found, so the rows are taken in order, oldest first. --time names one."] * (
        not clock
    )
    notes += [f"Drivers known ahead: {listed(known)}."] * bool(known)
    notes += [f"Drivers known only from their past: {listed(name for name in drivers if name not in known)}."] * (
        len(drivers) > len(known)
    )
    notes += [f"Only the first {MOST_COLUMNS} other columns act as drivers."] * (len(others) > MOST_COLUMNS)

    ahead, tested, tasks = [column for name in known for column in drivers[name]], min(horizon, count // 4), {}
    for name, y in series.items():
        lagged = [other for other in series.values() if other is not y] + [
            column for key in drivers if key not in known for column in drivers[key]
        ]
        tasks[name, "future"] = (y[:count], horizon, lagged)
        if np.isfinite(y[: count - tested]).sum() >= FEWEST_STEPS - 5:
            tasks[name, "trial"] = (y[: count - tested], tested, lagged)
    results = dict(
        zip(
            tasks,
            run_tasks(_project, list(tasks.values()), (ahead, line, given, coverage, random_state), n_jobs),
            strict=True,
        )
    )
    outlooks = {
        name: _outlook(y[:count], results[name, "future"], results.get((name, "trial")), line, given)
        for name, y in series.items()
    }
    return Forecast(outlooks, line, clock[0] if len(clock) == 1 else "time" if clock else "step", coverage, notes)
