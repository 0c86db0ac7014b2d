"""What a model keeps of how its table was read."""

from pathlib import Path

import pytest

import bpnn
from bpnn.data.tables.reading import read


def test_no_cell_of_an_unused_column_and_no_quoted_cell_is_saved(tmp_path):
    lines = ["person,family,site,remark,x,colour,y"]
    for k in range(40):
        person = "SECRET 1" if k == 0 else f"secret {k} "
        family = f"{'Secret' if k % 3 else 'secret'}  {k % 8}"
        x = "secret word" if k == 9 else f"{k}.5"
        lines.append(f"{person},{family},secret place ,secret {k % 2} ,{x},{['red', 'Red', 'blue'][k % 3]},{k}.5")
    (tmp_path / "t.csv").write_text("\n".join(lines))
    model = bpnn.fit(tmp_path / "t.csv", ignore="remark", group="family", hidden=2)
    assert model.inputs == ["x", "colour"]
    assert b"secret" not in model.to_bytes().lower()
    assert set(model.reading.gaps) == {"x", "colour", "y"}
    assert any("data row 10" in str(note) for note in model.origin.notes)


@pytest.mark.parametrize("gap", ["", " ", "NA"])
def test_a_column_that_was_empty_may_hold_anything_later(cli, gap):
    Path("old.csv").write_text("x,note,y\n" + "".join(f"{k % 7}.5,{gap},{k}.5\n" for k in range(20)))
    Path("new.csv").write_text("x,note,y\n1,01/02/2020,2\n3,03/04/2020,4\n2,late,5\n")
    cli("train", "old.csv", "--hidden", 2, "--test", "new.csv")
    assert cli("predict", "old.bpnn", "new.csv", "--json")["rows"] == 3


def test_a_test_file_may_spell_a_class_in_a_new_way(cli):
    rows = [f"{k}.5,{'good' if k % 2 else 'bad'}\n" for k in range(30)]
    Path("old.csv").write_text("x,y\n" + "".join(rows[:20]))
    Path("new.csv").write_text("x,y\n" + "".join(rows[20:]).replace("bad", "BAD", 1))
    model = bpnn.fit("old.csv", test="new.csv", hidden=2)
    assert set(model.scores["test"]["y"]["classes"]) == {"good", "bad"}
    assert read("new.csv", model.hints(with_targets=True)).frame["y"].n_unique() == 2
