"""Replicates, subjects and logs are split so as not to flatter. Tables that only look like them are split at random."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from drawn_tables import FIT_SEEDS, SEEDS, rmse, said, structure_of, table

import bpnn
from bpnn.fitting import split
from bpnn.fitting.request import Request


def planned(frame, **options):
    structure = structure_of(frame, **options)
    return structure, split.plan_split(structure, Request.of(**options).test_choice, 0)


def are_apart(test, keys):
    return not any(set(keys[fold.train]) & set(keys[fold.held]) for fold in test.folds)


def stays_together(structure, plan, keys):
    """In the test, and in any split of the training rows."""
    return are_apart(plan.test, keys) and len(set(zip(keys, structure.data.groups, strict=True))) == len(set(keys))


def visits(rng, subjects, each, jitter=0.1):
    who = np.repeat(np.arange(subjects), each)
    return who, rng.normal(size=(subjects, 5))[who] + jitter * rng.normal(size=(len(who), 5))


@pytest.mark.parametrize(("settings", "each"), [(9, 3), (60, 2), (30, 12), (300, 4)])
@pytest.mark.parametrize("seed", SEEDS)
def test_replicates_stay_together(settings, each, seed):
    rng = np.random.default_rng(seed)
    which, values = visits(rng, settings, each, jitter=np.array([0, 0, 0, 0, 0.1]))
    order = rng.permutation(len(which)) if seed % 2 else slice(None)
    structure, plan = planned(table(values[order]))
    assert stays_together(structure, plan, which[order])
    assert (plan.summary.repeated_rows, plan.summary.in_time_order) == (settings * (each - 1), False)
    assert len(plan.final) == len(which) or settings >= split.FEW_SETTINGS


def test_the_cells_of_two_labels_are_on_both_sides():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({name: rng.choice(list("abcd"), 600) for name in ("variety", "soil", "grade")})
    structure, plan = planned(frame)
    assert (structure.data.groups, plan.summary.test_rows) == (None, 120)


@pytest.mark.parametrize(
    ("name", "spell", "subjects", "each", "jitter"),
    [
        ("patient_id", "P{}".format, 50, 3, 0.1),
        ("PatientID", lambda k: 1000 + k, 12, 40, 0.1),
        ("Subject", lambda k: 7 * k, 18, 10, 1),
        ("患者编号", int, 40, 2, 0.5),
        ("site", "S{}".format, 15, 60, 0.1),
        ("engine_id", int, 25, 40, 0.5),
        ("batch", int, 60, 4, 0.1),
        ("tree", "oak {}".format, 40, 10, 0.1),
    ],
)
@pytest.mark.parametrize("seed", SEEDS)
def test_subjects_are_tested_as_new_and_as_known(name, spell, subjects, each, jitter, seed):
    rng = np.random.default_rng(seed)
    who, values = visits(rng, subjects, each, jitter)
    order = rng.permutation(len(who)) if seed % 2 else slice(None)
    structure, plan = planned(table(values[order], **{name: [spell(k) for k in who[order].tolist()]}))
    assert (plan.summary.group, structure.roles.inputs[0]) == (name, name)
    assert are_apart(plan.new_groups, who[order])
    assert not are_apart(plan.test, who[order])


def walks(rng, rows, columns=5):
    return rng.normal(size=(rows, columns)).cumsum(axis=0)


def with_gaps(rng, values):
    values[:, :-1][rng.random(values[:, :-1].shape) < 0.05] = np.nan
    return values


LOGS = {
    "short": lambda rng: table(walks(rng, 80)),
    "long": lambda rng: table(walks(rng, 5000)),
    "one input": lambda rng: table(walks(rng, 400, 2)),
    "noisy": lambda rng: table(walks(rng, 2000) + 4 * rng.normal(size=(2000, 5))),
    "with a noisy target": lambda rng: table(
        walks(rng, 1500) / [1, 1, 1, 1, 15] + [0, 0, 0, 0, 1] * rng.normal(size=(1500, 5))
    ),
    "drifting": lambda rng: table(walks(rng, 400) + 0.3 * np.arange(400)[:, None]),
    "rounded": lambda rng: table((walks(rng, 1000) / 1.5).round() + 0.5),
    "with gaps": lambda rng: table(with_gaps(rng, walks(rng, 400))),
    "with a clock": lambda rng: table(walks(rng, 400), seconds=2.5 * np.arange(400)),
    "with lots": lambda rng: table(walks(rng, 600), lot=[f"L{row // 15}" for row in range(600)]),
    "mostly white": lambda rng: table(np.hstack([rng.normal(size=(500, 5)), walks(rng, 500, 3)])),
    "of three machines in turn": lambda rng: table(walks(rng, 150, 15).reshape(-1, 5), machine=list("abc") * 150),
    "read twice": lambda rng: table(np.repeat(walks(rng, 200), 2, axis=0)),
    "of states": lambda rng: table(walks(rng, 900)).with_columns(y=(pl.col("y") / 5).sin().sign().cast(str) + "v"),
}


@pytest.mark.parametrize("make", LOGS.values(), ids=LOGS)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_log_is_tested_on_its_later_rows(make, seed):
    structure, plan = planned(make(np.random.default_rng(seed)))
    assert all(fold.train.max() < fold.held.min() for fold in plan.hardest.folds)
    assert structure.time.columns == []


def sizes(rng, rows):
    """Columns that all follow one size closely."""
    return table(rng.uniform(1, 3, (rows, 1)) ** [1, 2, 3, 1.5, 2.5] * rng.normal(1, 0.03, (rows, 5)))


def clusters(rng):
    which, values = visits(rng, 4, 60)
    return table(values, kind=np.array(list("dbac"))[which])


def design(rng, *levels):
    X = np.array(list(product(*(np.linspace(1, 2, count) for count in levels))))
    return table(np.column_stack([X, X[:, 0] * 5 + X[:, 1] + rng.normal(0, 0.02, len(X))]))


SORTED = {
    "by the target": lambda rng: sizes(rng, 300).sort("y"),
    "by an input": lambda rng: sizes(rng, 300).sort("x0", descending=True),
    "few, by an input": lambda rng: sizes(rng, 30).sort("x1"),
    "by a label and an input": lambda rng: (
        sizes(rng, 300).insert_column(0, pl.Series("a", ["p", "q"] * 150)).sort("a", "x0")
    ),
    "by class": lambda rng: clusters(rng).select(pl.exclude("kind"), "kind"),
    "by a label": clusters,
    "a curve": lambda rng: table(np.column_stack([np.linspace(0, 9, 300), np.sin(np.linspace(0, 9, 300))])),
    "a grid": lambda rng: design(rng, 20, 20),
    "a factorial": lambda rng: design(rng, 4, 3, 5, 4),
}


@pytest.mark.parametrize("make", SORTED.values(), ids=SORTED)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_sorted_table_keeps_its_random_split(make, seed):
    structure, plan = planned(make(np.random.default_rng(seed)))
    assert (structure.data.groups, structure.group, plan.summary.in_time_order) == (None, None, False)


def panel(rng, shops, days, drift):
    """Each shop's level wanders by `drift` a day."""
    levels = rng.normal(200, 40, shops) + drift * rng.normal(size=(days, shops)).cumsum(axis=0)
    promotion = rng.integers(0, 2, days * shops)
    dates = np.datetime64("2023-01-01") + np.arange(days).repeat(shops)
    sales = levels.ravel() + 15 * promotion + rng.normal(0, 3, days * shops)
    return pl.DataFrame(
        {"when": dates, "store": [f"S{k}" for k in range(shops)] * days, "promo": promotion, "y": sales}
    )


@pytest.mark.parametrize(("shops", "days"), [(4, 60), (20, 100), (300, 40)])
@pytest.mark.parametrize("drift", [0, 1])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_panel_is_tested_on_later_days_just_if_its_series_drift(shops, days, drift, seed):
    frame = panel(np.random.default_rng(seed), shops, days, drift).sample(fraction=1, shuffle=bool(seed % 2), seed=seed)
    _, plan = planned(frame)
    assert plan.summary.in_time_order == bool(drift)
    if drift:
        assert all(frame["when"][fold.train].max() < frame["when"][fold.held].min() for fold in plan.hardest.folds)


@pytest.mark.parametrize("seed", FIT_SEEDS)
def test_a_panel_misses_its_next_days_by_about_the_stated_error(seed):
    frame = panel(np.random.default_rng(seed), 20, 120, drift=1)
    model = bpnn.fit(frame[:2000], effort="fast")
    assert model.scores["test"]["y"]["rmse"] == pytest.approx(rmse(model, frame[2000:]), rel=0.5)


def test_where_only_the_errors_drift_the_user_is_asked():
    rng = np.random.default_rng(0)
    model = bpnn.fit(table(np.c_[rng.normal(size=(400, 2)), walks(rng, 400, 1)]), hidden=())
    assert not model.testing.split.in_time_order
    assert "--time rows" in said(model.origin.notes)


@pytest.mark.parametrize(("time", "latest"), [("rows", range(240, 300)), ("x0", range(60)), ("none", None)])
def test_the_user_names_the_time(cli, time, latest):
    values = walks(np.random.default_rng(0), 300)
    values[:, 0] = -np.arange(300) / 2
    table(values).write_csv("t.csv")
    split = cli("train", "t.csv", "--time", time, "--hidden", 0, "--predictions", "p.csv", "--json")["split"]
    assert split["in_time_order"] == bool(latest)
    assert not latest or (pl.read_csv("p.csv").filter(split="test")["row"] - 1).to_list() == list(latest)


@pytest.mark.parametrize(("time", "complaint"), [("y", "both the time"), ("store", "holds text"), ("wen", "when")])
def test_what_cannot_tell_the_time_is_refused(time, complaint):
    with pytest.raises(bpnn.BpnnError, match=complaint):
        planned(panel(np.random.default_rng(0), 4, 30, 1), time=time)


def test_a_group_and_a_time_both_hold():
    frame = panel(np.random.default_rng(0), 20, 50, 1)
    _, plan = planned(frame, time="when", group="store")
    (fold,) = plan.test.folds
    assert are_apart(plan.test, frame["store"].to_numpy())
    assert frame["when"][fold.train].max() < frame["when"][fold.held].min()


def test_the_target_is_never_the_clock(cli):
    rng = np.random.default_rng(0)
    year = np.sort(rng.integers(1990, 2020, 300))
    frame = pl.DataFrame({"month": rng.integers(1, 13, 300), "wear": year + rng.normal(size=300), "year": year})
    assert not planned(frame)[1].summary.in_time_order
    frame.write_csv("t.csv")
    assert "both the time and a target" in cli("forecast", "t.csv", "--time", "year", status=2)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("triplicates", "kept together"),
        ("repeat_visits", "'patient_id'"),
        ("unrelated_walks", "later in time"),
        ("noisy_log", "later in time"),
    ],
)
def test_noise_shows_no_skill(cli, shared, name, words):
    assert words in cli("train", shared / f"faults/{name}.csv", "--effort", "fast", "--no-report") + cli.notes
    assert bpnn.load(f"{name}.bpnn").scores["test"]["y"]["r2"] < 0.1


def test_no_public_table_is_taken_for_a_log_or_has_a_row_left_out(shared):
    groups = {}
    for file, target in pl.read_csv(shared / "tables/index.csv").select("file", "target").rows():
        structure = structure_of(shared / "tables" / file, target)
        assert (structure.time, structure.outliers, structure.roles.targets) == (None, [], [target]), file
        if structure.group:
            groups[file] = structure.group.name
    assert groups == {"buchwald_a.csv": "additive", "perovskites.csv": "organic", "king_county.csv.gz": "zipcode"}


@pytest.mark.parametrize("seed", SEEDS)
def test_repeated_inputs_do_not_chain_the_groups_into_one(seed):
    rng = np.random.default_rng(seed)
    batch = np.arange(40) // 5
    values = np.c_[rng.integers(0, 12, 40) / 2, rng.normal(size=40)]
    structure, plan = planned(table(values, batch=batch), group="batch")
    assert len(plan.test.folds) == 5
    assert stays_together(structure, plan, batch)


@pytest.mark.parametrize("cv", [1, -3])
def test_too_few_folds_are_refused_for_a_log_too(cv):
    walks = np.random.default_rng(0).normal(size=(300, 3)).cumsum(axis=0)
    with pytest.raises(bpnn.BpnnError, match="at least 2 folds"):
        planned(table(walks), cv=cv)


def numbered_panel(rng, step):
    shop, count = np.array([*product(range(1, 7), range(50))]).T
    sales = 100 + 10 * shop + 2 * walks(rng, 50, 6).T.ravel() + rng.normal(0, 0.5, 300)
    times = np.datetime64("2024-01-01") + count if step == "date" else count
    return pl.DataFrame({"shop": shop, step: times, "x": rng.normal(size=300), "y": sales})


@pytest.mark.parametrize("step", ["date", "day", "Week no", "年份"])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_panel_of_numbered_shops_is_tested_on_its_latest_steps(step, seed):
    frame = numbered_panel(np.random.default_rng(seed), step)
    structure, plan = planned(frame.sort(step) if seed % 2 else frame)
    assert (structure.time.columns, plan.summary.in_time_order) == ([step], True)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_step_that_may_be_time_is_asked_about(seed):
    assert structure_of(numbered_panel(np.random.default_rng(seed), "k")).possible_time == "k"
