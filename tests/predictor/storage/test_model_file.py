"""The model file: round trips, every released format, and damage."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from polars.testing import assert_frame_equal

import bpnn
from bpnn.model import model_from_bytes
from bpnn.model_report.summary import ModelSummary
from bpnn.names import LANGUAGES
from bpnn.predictor.storage import model_file

FIXTURES = Path(__file__).parents[2] / "fixtures"
RELEASED = sorted(FIXTURES.glob("format*/*.bpnn"))  # each beside what its own release said of it


@pytest.mark.parametrize("options", [{"hidden_layer_sizes": 6}, {"effort": "fast"}], ids=["one network", "ensemble"])
@pytest.mark.parametrize("classify", [False, True])
def test_a_loaded_model_predicts_the_same_bits(mixed, tmp_path, options, classify):
    X, y = mixed
    y = np.array(["低", "=mid", "high"])[np.digitize(y, [0, 2])] if classify else y
    fitted = (bpnn.BPClassifier if classify else bpnn.BPRegressor)(random_state=7, **options).fit(X, y)
    fitted.save(tmp_path / "m.bpnn")
    model = bpnn.load(tmp_path / "m.bpnn")
    assert_array_equal(model.predict(X[:, ::-1]), fitted.predict(X))
    if classify:
        assert_array_equal(model.predict_proba(X), fitted.predict_proba(X))
    assert model.origin.seed == 7
    assert model.to_bytes() == fitted.model_.to_bytes()


def test_a_transposed_tensor_round_trips():
    packed = model_file.pack(model_file.Contents(1, "", {"a": np.arange(6.0).reshape(2, 3).T}))
    assert model_file.unpack(packed).tensors["a"].tolist() == [[0, 3], [1, 4], [2, 5]]


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("path", RELEASED, ids=lambda path: f"{path.parent.name} {path.stem}")
def test_every_released_format_opens_whole(cli, path, saved_again):
    expected = json.loads(path.with_suffix(".json").read_text("utf-8"))
    if saved_again:
        bpnn.load(path).save(path := "again.bpnn")
    Path("new.csv").write_text(expected["rows"], "utf-8")
    predicted = cli("predict", path, "new.csv", "--json")["predictions"]
    now, then = pl.DataFrame(predicted), pl.DataFrame(expected["predict"])
    model = bpnn.load(path)
    is_full = ~model.predictor.schema.unknown(model.raw("new.csv")).any(axis=1)
    assert_frame_equal(now.filter(is_full), then.filter(is_full), rel_tol=1e-4)
    doubts = pl.selectors.ends_with("_low", "_high", "_range")  # which have grown for rows with gaps
    assert_frame_equal(now.drop(doubts), then.drop(doubts), rel_tol=1e-4)
    facts = cli("inspect", path, "--json")
    if "split" in facts:  # later formats count more
        facts["split"] = {key: facts["split"][key] for key in expected["inspect"]["split"]}
    with_plurals = json.loads(json.dumps(expected["inspect"]).replace("row(s)", "row"))  # each names one row
    assert {key: facts[key] for key in expected["inspect"]} == with_plurals
    assert cli("inspect", path, "--json", "--lang", "zh")["notes"] == expected["notes_zh"]

    if "loss_curve_ends" in expected:
        assert model.history.loss_curve[:1] + model.history.loss_curve[-1:] == expected["loss_curve_ends"]
    if "best_measured" in expected:
        assert model.optimize((model.classes or model.targets)[0]).best_measured == expected["best_measured"]


@given(place=st.floats(0, 1, exclude_max=True), bit=st.integers(0, 7), cut=st.booleans())
def test_any_damage_is_a_clear_error(tmp_path_factory, place, bit, cut):
    data = bytearray((FIXTURES / "format1/penguins.bpnn").read_bytes())
    index = int(place**4 * len(data))  # most of the structure is at the start
    data[index] ^= 1 << bit
    path = tmp_path_factory.mktemp("damaged") / "m.bpnn"
    path.write_bytes(data[:index] if cut else data)
    with pytest.raises(bpnn.BpnnError, match=r"damaged|not a bpnn model|Upgrade"):
        bpnn.load(path)


def places(value):
    """Each container in a description, with each of its keys. Of a long list, the first two are enough."""
    keys = list(value) if isinstance(value, dict) else range(len(value))[:2] if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@settings(max_examples=400)
@given(
    st.sampled_from(RELEASED),
    st.booleans(),
    st.randoms(use_true_random=False),
    st.sampled_from([None, -1, 0, 99, 0.5, "x", "0", "3", [], {}, {"os.system": {}}, {"tensor": "0"}]),
)
def test_a_forged_file_with_a_right_checksum_is_refused_or_works(tmp_path_factory, path, migrated, random, junk):
    contents = model_file.unpack(bpnn.load(path).to_bytes() if migrated else path.read_bytes())
    description = json.loads(contents.description)
    holder, key = random.choice(list(places(description)))
    holder[key] = junk
    forged = tmp_path_factory.mktemp("forged") / "m.bpnn"
    forged.write_bytes(model_file.pack(contents._replace(description=json.dumps(description))))
    try:
        model = bpnn.load(forged)
    except bpnn.BpnnError:
        return
    assert np.isfinite(model.predictor.values(model.predictor.schema.bounds)).all()
    assert model.describe()
    assert model.predictor.doubtful(model.predictor.schema.blank_row[None]).shape == (1, len(model.inputs))


def test_a_mixture_of_format_2_is_still_kept():
    best = bpnn.load(FIXTURES / "format2/mixture.bpnn").optimize("strength")
    assert sum(best.inputs.values()) == pytest.approx(100)


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    (tmp_path / "m").write_bytes(model_file.pack(model_file.Contents(99, "{}", {})))
    with pytest.raises(bpnn.BpnnError, match=r"format 99.*Upgrade bpnn"):
        bpnn.load(tmp_path / "m")


def test_a_fault_of_ours_is_not_called_damage(monkeypatch):
    monkeypatch.setattr(model_file, "from_record", lambda record: record.renamed_field)
    with pytest.raises(AttributeError, match="renamed_field"):
        bpnn.load(RELEASED[0])


def test_a_note_is_stored_as_its_key_and_outlives_its_template(tmp_path):
    x = np.random.default_rng(0).normal(size=30)
    contents = model_file.unpack(bpnn.fit(pl.DataFrame({"x": x, "k": 1, "y": x}), hidden=()).to_bytes())
    for key, chinese in [("note.constants", "已略去取值不变的 k。"), ("note.gone", "Left out k, which never vary.")]:
        description = contents.description.replace("note.constants", key)
        (tmp_path / "m").write_bytes(model_file.pack(contents._replace(description=description)))
        assert LANGUAGES["zh"].show(bpnn.load(tmp_path / "m").origin.notes[0]) == chinese


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_set_weights_drops_what_was_measured_on_the_old_ones(cli, task):
    x = np.random.default_rng(0).normal(size=80)
    pl.DataFrame({"x": x, "y": (x > 0).astype(int)}).write_csv("t.csv")
    cli("train", "t.csv", "--task", task, "--hidden", "1:2", "--no-report")
    model = bpnn.load("t.bpnn")
    for _ in range(2):
        model.set_weights([-coefs for coefs in model.coefs])
    model.save("t.bpnn")
    facts = cli("inspect", "t.bpnn", "--json")
    assert (model.scores, model.predictor.has_intervals, facts["size_search"]) == ({}, False, [])
    assert facts.keys().isdisjoint({"scores", "baseline", "split", "command"})
    assert sum("set by hand" in note for note in facts["notes"]) == 1
    if model.classes:
        assert model.predict_proba(x[:, None])[:, 1] == pytest.approx(model.network.predict(x[:, None])[:, 0])


def test_all_that_is_said_of_a_model_survives_saving():
    x = np.random.default_rng(0).uniform(size=100)
    model = bpnn.fit({"x": x, "y": np.where(np.arange(100) == 7, 500, x + np.sin(40 * x) / 20)}, effort="fast")
    assert model.testing.split.outlier_rows == 1
    assert ModelSummary(model_from_bytes(model.to_bytes(), "model")).to_dict() == ModelSummary(model).to_dict()
