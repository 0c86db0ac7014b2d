"""The summary of the training rows' inputs that a model keeps in their place."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bpnn.arrays import Array
from bpnn.data.schema import Schema
from bpnn.data.structure.relations import Relation, find_relations
from bpnn.predictor.footprint.filling import fill_their_box
from bpnn.predictor.footprint.patches import Patch, clusters
from bpnn.predictor.footprint.tally import Tally
from bpnn.predictor.footprint.unit_box import UnitBox
from bpnn.threads import one_blas_thread

MOSTLY = 0.5  # of the rows


@dataclass
class Footprint:
    """Its methods take and give raw values of the schema that it was made with."""

    box: UnitBox
    patches: list[Patch]
    fills_box: bool  # whether every combination of the inputs' ranges and labels that keeps the mixtures is supported
    usually_filled: Array  # marks the columns in which a gap is the exception
    tally: Tally
    whole: Array  # marks the columns that held only whole numbers
    relations: list[Relation]

    @classmethod
    def of(cls, schema: Schema, raw: Array, relations: list[Relation] | None = None) -> Self:
        """The relations are sought in these rows, unless the table's are known."""
        box = UnitBox.of(schema, raw)
        points = box.place(schema, raw).distinct()
        label_counts = [len(schema.columns[index].levels) for index in schema.categories]
        with one_blas_thread():
            relations = find_relations(schema, raw) if relations is None else relations
            mixtures = [one for one in relations if one.kind == "mixture" and set(one.members) <= set(schema.varying)]
            fills_box = fill_their_box(points, schema, box, mixtures)
            parts = [points] if fills_box else clusters(points)
            patches = [Patch.around(part, label_counts, share=len(part) / len(points)) for part in parts]
        whole = ((raw == raw.round()) | np.isnan(raw)).all(axis=0)
        usually_filled = schema.unknown(raw).mean(axis=0) < MOSTLY
        return cls(box, patches, fills_box, usually_filled, Tally.of(raw), whole, relations)

    def distances(self, schema: Schema, raw: Array, longest_radius: float = np.inf) -> Array:
        """To the nearest patch, in its radii. Up to 1, a row lies among the training rows."""
        points = self.box.place(schema, raw)
        return np.min([patch.distances(points, longest_radius) for patch in self.patches], axis=0)

    def draw(self, schema: Schema, count: int, seed: int) -> Array:
        """About so many made-up rows, spread like the training rows."""
        rng = np.random.default_rng(seed)
        drawn = [patch.draw(max(1, round(count * patch.share)), rng) for patch in self.patches]
        return np.vstack([self.box.raw(schema, points) for points in drawn])
