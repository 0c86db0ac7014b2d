"""A model's derivatives at a user's rows, as `bpnn explain --gradient` writes them."""

import numpy as np
import polars as pl

from bpnn.data.dataset import Label
from bpnn.data.frame import Matrix
from bpnn.data.tables.header import unique_names
from bpnn.data.tables.table import Table
from bpnn.errors import BpnnError
from bpnn.messages import Language, Message
from bpnn.predictor.predictor import Predictor
from bpnn.report.blocks import MOST_FULL_SECTIONS, Block, Heading, Paragraph, Tabular
from bpnn.report.result import Result
from bpnn.studies.explain.rows import choose_outputs

MOST_CELLS = 100_000_000


class Gradients(Result):
    def __init__(self, predictor: Predictor, table: Table, raw: Matrix, target: Label | None) -> None:
        self.own_rows = table
        self.inputs = [predictor.schema.names[index] for index in predictor.schema.numbers]
        self.outputs = choose_outputs(predictor.targets, target)
        if not self.inputs:
            raise BpnnError(Message("gradient.no_numbers"))
        if raw.shape[0] * len(self.inputs) * len(predictor.targets.value_names) > MOST_CELLS:
            raise BpnnError(Message("gradient.too_many", most=MOST_CELLS))
        self.values = predictor.gradient(predictor.checked(raw))[:, [output.column for output in self.outputs]]

    def heading(self, say: Language) -> str:
        return say("gradient.title")

    def blocks(self, say: Language) -> list[Block]:
        header = ["", *(say(f"gradient.{key}") for key in ("lowest", "median", "highest"))]
        blocks: list[Block] = [Paragraph(say("gradient.about", rows=len(self.values)))]
        for place, output in enumerate(self.outputs[:MOST_FULL_SECTIONS]):
            ranges = np.quantile(self.values[:, place], [0, 0.5, 1], axis=0).T.tolist()
            rows = [[name, *own] for name, own in zip(self.inputs, ranges, strict=True)]
            blocks += [Heading(output.title(say)), Tabular([header, *rows])]
        return blocks

    def to_dict(self, lang: str = "en") -> dict[str, object]:
        return {"targets": [one.name for one in self.outputs], "inputs": self.inputs, "gradient": self.values.tolist()}

    def to_frame(self) -> pl.DataFrame:
        names = unique_names([f"d({output.name})/d({name})" for output in self.outputs for name in self.inputs])
        return pl.DataFrame(self.values.reshape(len(self.values), -1), schema=names, orient="row")
