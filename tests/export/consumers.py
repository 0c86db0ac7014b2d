"""Runs an export in the program that it is for.

Rows are a frame of the model's inputs as a caller has them: numbers, dates, times, labels and nulls.
"""

import datetime
import json
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
import openpyxl
import polars as pl
from export.latex_reader import follow

from bpnn.data.frame import as_numbers
from bpnn.export import steps, to_latex
from bpnn.export.lowering import lower


class Answer(NamedTuple):
    values: object  # (rows, targets or classes)
    decisions: object = None  # if the format makes them
    unknown: object = None  # for each row, how many labels it could not match


class Place(NamedTuple):
    folder: Path
    run: Callable  # the `program` fixture


def numbers_of(rows):
    """With NaN for a gap, days for a date and hours for a time."""
    columns = [as_numbers(column) for column in rows if column.dtype != pl.String]
    return np.reshape(columns, (-1, len(rows))).T


def labels_of(rows):
    columns = [column.fill_null("").to_list() for column in rows if column.dtype == pl.String]
    return np.array(columns, object).reshape(-1, len(rows)).T


def in_python(model, rows, place):
    model.export("python", place.folder / "net.py")
    (place.folder / "rows").write_bytes(pickle.dumps((rows.to_dict(as_series=False), rows.rows())))
    script = """if True:
        import json, pickle, sys
        sys.modules["bpnn"] = None
        import net
        columns, rows = pickle.load(open("rows", "rb"))
        unknown = sum(net.unknown_labels(rows).values(), net.np.zeros(len(rows), int))
        print(json.dumps([net.evaluate(columns).tolist(), net.predict(rows).tolist(), unknown.tolist()]))
    """
    return Answer(*json.loads(place.run(sys.executable, "-c", script)))


def in_c(model, rows, place):
    model.export("c", place.folder / "net.c")
    width = len(model.classes or model.targets)
    lines = []
    for numbers, labels in zip(numbers_of(rows), labels_of(rows), strict=True):
        row = ", ".join(map(str, [*numbers, 0])).replace("nan", "NAN").replace("inf", "INFINITY")
        octal = ["".join(f"\\{byte:03o}" for byte in label.encode()) for label in labels]
        texts = "(const char *[]){" + "".join(f'"{text}", ' if text else "0, " for text in octal) + "0}"
        call = f"net_predict((double[]){{{row}}}, {texts}, y)"
        lines.append(f"puts(net_outputs[{call}]);" if model.classes else f'{call}; puts("");')
        lines.append(f'printf("%d\\n", net_unknown_labels({texts}));')
        lines.append(f'for (int k = 0; k < {width}; k++) printf("%.17g\\n", y[k]);')
    head = f'#include <stdio.h>\n#include "net.c"\nint main(void) {{ double y[{width}];\n'
    (place.folder / "main.c").write_text(head + "\n".join(lines) + "\n}\n")
    place.run("gcc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Werror", "main.c", "-lm", "-o", "net")
    printed = np.reshape(place.run(str(place.folder / "net")).splitlines(), (len(rows), -1))
    return Answer(printed[:, 2:], printed[:, 0] if model.classes else None, printed[:, 1].astype(int))


def in_matlab(model, rows, place):
    model.export("matlab", place.folder / "net.m")
    matrix = ";".join(" ".join(map(str, row)) for row in numbers_of(rows))
    cells = ";".join(",".join("'" + label.replace("'", "''") + "'" for label in row) for row in labels_of(rows))
    script = f"""
        [p, y, unknown] = net(reshape([{matrix}], {len(rows)}, []), {{{cells}}});
        puts(jsonencode({{sprintf('%.17g ', y'), p, sum(unknown, 2)}}));
    """
    (place.folder / "run_it.m").write_text(script, "utf-8")
    values, decisions, unknown = json.loads(place.run("octave", "--no-gui", "-q", "run_it.m"))
    return Answer(values.split(), decisions, unknown)


def in_onnx(model, rows, _):
    graph = model.export("onnx")
    onnx.checker.check_model(graph, full_check=True)
    session = onnxruntime.InferenceSession(graph)
    feed = {"X": numbers_of(rows)}
    if pl.String in rows.dtypes:
        feed = {one.name: (labels_of if one.dtype == pl.String else numbers_of)(one.to_frame()) for one in rows}
        assert [entry.name for entry in session.get_inputs()] == model.inputs
    outputs = dict(zip([entry.name for entry in session.get_outputs()], session.run(None, feed), strict=True))
    unknown = outputs.get("unknown_labels", np.zeros((len(rows), 0))).sum(axis=1)
    return Answer(outputs.get("probabilities", outputs["prediction"]), outputs["prediction"], unknown)


def in_xlsx(model, rows, place):
    model.export("xlsx", place.folder / "net.xlsx")
    book = openpyxl.load_workbook(place.folder / "net.xlsx")
    for row, values in enumerate(rows.rows(), 2):
        for column, value in enumerate(values, 1):
            cell = book["predict"].cell(row, column)
            is_day = type(value) is datetime.date
            cell.value = datetime.datetime.combine(value, datetime.time()) if is_day else value
            cell.data_type = "s" if isinstance(value, str) else cell.data_type
    book["predict"].delete_rows(len(rows) + 2, book["predict"].max_row)
    book.save(place.folder / "typed.xlsx")  # which drops the stored results
    profile = f"-env:UserInstallation={(place.folder / 'profile').as_uri()}"
    place.run("soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "done", "typed.xlsx")
    done = openpyxl.load_workbook(place.folder / "done/typed.xlsx", data_only=True)["predict"]
    columns = {title: cells for title, *cells in done.iter_cols(values_only=True)}

    def titled(part):
        return np.array([cells for title, cells in columns.items() if part in title], object).T

    values = titled("_predicted" if model.task == "regression" else "_probability")
    unknown = columns.get("unknown_labels", [0] * len(rows))
    return Answer(values, titled("_predicted"), unknown)


def in_latex(model, rows, _):
    inputs = dict(zip(model.inputs, model.raw(rows).T, strict=True))
    return Answer(follow(to_latex.write(lower(model.predictor, model.hints(), "net")), inputs))


def in_steps(model, rows, program):
    """The steps alone, on cells that the model has read."""
    schema = model.predictor.schema
    raw = model.raw(rows)
    written = steps.evaluate(program, raw[:, schema.numbers], raw[:, schema.categories].astype(int))
    assert [vector.shape[1] for vector in written] == program.widths
    return Answer(written[-1])


RUNNING = {"python": in_python, "c": in_c, "matlab": in_matlab, "onnx": in_onnx, "xlsx": in_xlsx}
CONSUMERS = RUNNING | {"latex": in_latex}


def assert_equals_predict(answer, model, table, tolerance, rows=slice(None)):
    """`tolerance` is a share of each target's spread, or of a probability. Only the chosen `rows` must agree."""
    is_regression = model.task == "regression"
    decided = model.predict(table)
    expected = decided.reshape(len(decided), -1) if is_regression else model.predict_proba(table)
    spread = expected.std(axis=0) if is_regression else 1
    misses = (np.reshape(answer.values, expected.shape).astype(float) - expected) / spread
    assert abs(misses[rows]).max() < tolerance
    if answer.decisions is not None and not is_regression:
        decisions = np.reshape(answer.decisions, decided.shape)
        assert decisions[rows].astype(str).tolist() == decided[rows].astype(str).tolist()
