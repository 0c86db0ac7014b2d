"""Dynamic models of simulated plants, through each way in."""

import runpy
import shutil
import subprocess

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bpnn

NOISE = 0.02


def tank(rows=700, seed=0, delay=1):
    """It drains by the root of its level."""
    rng = np.random.default_rng(seed)
    pump = np.repeat(rng.uniform(0.2, 2, rows), rng.integers(3, 30, rows))[:rows]
    level = np.ones(rows)
    for t in range(1, rows):
        level[t] = level[t - 1] + 0.2 * (pump[max(t - delay, 0)] - np.sqrt(level[t - 1]))
    return pl.DataFrame({"pump": pump, "level": level + rng.normal(0, NOISE, rows)})


def quick(table, target="level", **options):
    return bpnn.fit(table, target, dynamic=True, **{"input_lags": 1, "feedback_lags": 1, "hidden": 2} | options)


@pytest.fixture(scope="module")
def model():
    return bpnn.fit(tank(), "level", dynamic=True, effort="fast")


@pytest.fixture(scope="module")
def two_tanks():
    table = pl.concat([tank(300), tank(300, seed=1).rename({"pump": "valve", "level": "other"})], how="horizontal")
    return table, bpnn.fit(table, ["level", "other"], dynamic=True, effort="fast")


def test_a_free_run_on_new_inputs_is_near_the_noise_and_its_intervals_cover(model):
    new = tank(seed=5)
    run = model.simulate(new.select("pump"), start=new["level"][:50])
    assert_array_equal(run[:50], new["level"][:50])
    rmse = np.sqrt(np.mean(np.square(run - new["level"].to_numpy())[50:]))
    scores = model.score(new).scores["level"]
    assert scores.rmse == pytest.approx(rmse)
    assert rmse < min(1.5 * NOISE, scores.linear_rmse / 3)
    assert scores.coverage > 0.85
    assert_allclose(model.predict(new)[50:], run[50:])
    assert_array_equal(model.simulate(new), model.simulate(new["pump"].to_numpy()))


def test_no_input_makes_it_run_away(model):
    assert abs(model.simulate(np.tile([1e6, -1e6, 1e6], 300))).max() < 10


def test_the_test_rows_change_nothing_but_the_scores():
    table = tank(300)
    spoiled = table.with_columns(pl.when(pl.int_range(300) >= 240).then(pl.all() * 3).otherwise(pl.all()))
    assert_array_equal(quick(table).simulate(table), quick(spoiled, n_jobs=1).simulate(table))


def test_a_long_dead_time_is_found():
    scores = bpnn.fit(tank(1000, delay=45), "level", dynamic=True, effort="fast").scores["test"]["level"]
    assert scores["rmse"] < 2.5 * NOISE


def test_a_soft_sensor_needs_no_start_and_skips_gaps():
    table = tank().with_columns(level=pl.when(pl.int_range(700) % 4 == 0).then("level"))
    sensor = bpnn.fit(table, "level", dynamic=True, feedback_lags=0, effort="fast")
    assert sensor.scores["test"]["level"]["r2"] > 0.95
    assert_array_equal(sensor.simulate(table)[1:], sensor.simulate(table, start=[99])[1:])


def test_order_groups_and_breaks_in_time_part_the_runs_alike():
    runs = [tank(150, seed) for seed in range(3)]
    by_group = pl.concat(run.with_columns(batch=pl.lit(name)) for run, name in zip(runs, "cab", strict=True))
    minutes = np.arange(450) + np.arange(450) // 150 * 1000
    by_time = pl.concat(runs).with_columns(when=np.datetime64("2026-01-01T00:00", "us") + minutes.astype("m8[m]"))
    expected = quick(by_group, group="batch").simulate(by_group)
    shuffled = np.random.default_rng(0).permutation(450)
    assert_allclose(quick(by_time[shuffled]).simulate(by_time[shuffled]), expected[shuffled])
    assert_allclose(quick(by_group, group="batch").simulate(runs[1]), expected[150:300])


def test_lags_made_by_hand_stay_out_of_the_run_and_plain_training_warns_of_them():
    table = tank(300).with_columns(before=pl.col("level").shift(1))
    assert quick(table).inputs == ["pump"]
    assert "dynamic.has_lags" in [one.key for one in bpnn.fit(table, "level", hidden=2).testing.warnings]


@pytest.mark.parametrize("is_in_order", [True, False])
def test_plain_training_says_when_the_past_would_help(is_in_order):
    table = tank() if is_in_order else tank().sample(fraction=1, shuffle=True, seed=0)
    warnings = bpnn.fit(table, "level", hidden=2).testing.warnings
    assert ("dynamic.past_helps" in [one.key for one in warnings]) == is_in_order


@pytest.mark.parametrize(
    ("table", "options", "key"),
    [
        (tank(50), {}, "too_few_rows"),
        (tank(200).with_columns(pump=1.0), {}, "never_moves"),
        (tank(200).with_columns(pump=pl.int_range(200) > 180), {}, "moves_too_late"),
        (tank(200).with_columns(time=np.random.default_rng(0).random(200).cumsum()), {}, "uneven"),
        (tank(200).with_columns(time=pl.int_range(200) % 100), {"time": "time"}, "repeated_times"),
        (tank(200).with_columns(mode=np.tile(["a", "b"], 100)), {}, "not_numbers"),
        (tank(200).with_columns(lot=pl.int_range(200) // 3), {"group": "lot"}, "short_runs"),
        (tank(200), {"input_lags": 150}, "too_many_lags"),
        (tank(200), {"feedback_lags": [0]}, "bad_lags"),
        (tank(200), {"solver": "adam"}, "idle_options"),
        (tank(200), {"test": tank(200)[100:]}, "test_repeats"),
    ],
)
def test_what_cannot_be_learned_is_refused(table, options, key):
    with pytest.raises(bpnn.BpnnError) as error:
        quick(table, **options)
    assert error.value.message.key == f"dynamic.{key}"


def test_it_is_saved_whole(two_tanks, tmp_path):
    table, model = two_tanks
    model.save(tmp_path / "m.bpnn")
    loaded = bpnn.load(tmp_path / "m.bpnn")
    assert loaded.predictions(table, ahead=3).equals(model.predictions(table, ahead=3))
    assert loaded.scores == model.scores
    assert len(loaded.report(table, "zh").charts()) == 2 * 5


def run_python(path, U, start):
    return runpy.run_path(str(path))["simulate"](U, start)


def run_c(path, U, start, flags=()):
    measured = np.vstack([start, np.full((len(U) - len(start), 2), np.nan)])
    main = """#include <stdio.h>
    #include "plant.c"
    int main(void) {
        static plant_state state;
        double a, b, c, d;
        while (scanf("%lf %lf %lf %lf", &a, &b, &c, &d) == 4) {
            plant_real u[] = {a, b}, measured[] = {c, d}, y[2];
            plant_step(&state, u, measured, y);
            printf("%.17g %.17g\\n", (double)y[0], (double)y[1]);
        }
    }"""
    path.with_name("main.c").write_text(main)
    strict = ["-std=c99", "-Wall", "-Wextra", "-Wdouble-promotion", "-Werror"]
    subprocess.run(["cc", *strict, *flags, "main.c", "-lm"], cwd=path.parent, check=True)
    rows = "\n".join(" ".join(map(str, row)) for row in np.hstack([U, measured]))
    return np.loadtxt(subprocess.check_output(path.with_name("a.out"), input=rows, text=True).splitlines())


def run_single_c(path, U, start):
    return run_c(path, U, start, ["-DBPNN_SINGLE"])


def run_octave(path, U, start):
    np.savetxt(path.with_name("rows"), np.hstack([U, np.vstack([start, np.full((len(U) - len(start), 2), np.nan)])]))
    loop = "for t = 1:rows(R) [y, s] = plant(s, R(t, 1:2), R(t, 3:4)); printf('%.17g %.17g\\n', y); end"
    command = ["octave-cli", "--eval", f"R = load('rows'); s = []; {loop}"]
    return np.loadtxt(subprocess.check_output(command, cwd=path.parent, text=True).splitlines())


@pytest.mark.parametrize(
    ("ending", "run", "program", "tolerance"),
    [
        ("py", run_python, None, 1e-9),
        ("c", run_c, "cc", 1e-9),
        ("c", run_single_c, "cc", 1e-3),
        ("m", run_octave, "octave-cli", 1e-9),
    ],
)
@pytest.mark.parametrize("known", [0, 7])
def test_an_export_steps_as_the_model_runs(two_tanks, tmp_path, ending, run, program, tolerance, known):
    if program and not shutil.which(program):
        pytest.skip(f"needs {program}")
    table, model = two_tanks
    U, start = table[:40, model.inputs].to_numpy().copy(), table[:known, model.targets].to_numpy()
    U[20, 0] = np.nan
    model.export(ending, tmp_path / f"plant.{ending}")
    assert_allclose(
        run(tmp_path / f"plant.{ending}", U, start)[known:], model.simulate(U, start)[known:], atol=tolerance
    )


def test_the_command_line(cli, tmp_path):
    table = tank(300)
    table.write_csv("log.csv")
    table.select("pump").write_csv("plan.csv")
    trained = cli("train", "log.csv", "--dynamic", "--input-lags", "1:2", "--feedback-lags", 1, "--json")
    assert cli("inspect", "log.bpnn", "--json")["scores"] == trained["scores"]
    assert "<svg" in (tmp_path / "log.html").read_text()
    model = bpnn.load("log.bpnn")
    assert_allclose(
        cli("predict", "log.bpnn", "plan.csv", "--json")["predictions"]["level_predicted"], model.simulate(table)
    )
    ahead = cli("predict", "log.bpnn", "log.csv", "--ahead", 2, "--json")["predictions"]
    assert_allclose(ahead["level_predicted"], model.predict(table, ahead=2))
    assert cli("score", "log.bpnn", "log.csv", "--json")["scores"]["test"]["level"]["rows"] == 250
    with pytest.raises(bpnn.BpnnError, match="makes no sense"):
        model.optimize("level")
