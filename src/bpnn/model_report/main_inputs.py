"""Which inputs matter and in which direction, in words and in the target's own units."""

from dataclasses import dataclass

import numpy as np

from bpnn.arrays import Array, known_mean
from bpnn.data.schema import Column
from bpnn.fitting.scores import ideal_values
from bpnn.messages import Language, Message, listed
from bpnn.model_report.evidence import Evidence, Words
from bpnn.report.blocks import MOST_FULL_SECTIONS, Block, Items, Paragraph
from bpnn.report.text import figures
from bpnn.studies.explain.rows import Output, choose_outputs

MOST_LINES = 5  # for one target. Several share them, but each has at least two
LEAST_RISE = 0.01  # in squared error when the input is shuffled, as a share of the target's variance
ONE_WAY = 0.75  # of an effect's whole range, that lies between its ends if it can be said to rise or fall
# Shuffling an input that acts alone raises the error by twice the variance of its effect. One whose effect
# cannot account for this share of the rise acts mainly through other inputs.
ALONE = 0.15


def main_inputs(evidence: Evidence, say: Language) -> list[Block]:
    """Of many targets, only the inputs' names."""
    targets = evidence.predictor.targets
    outputs = choose_outputs(targets)
    if not targets.classes and len(outputs) > MOST_FULL_SECTIONS:
        names = [evidence.predictor.schema.names[index] for index in _that_matter(evidence, outputs)]
        return [Paragraph(say("main_inputs.of_many", names=listed(names)) if names else say("main_inputs.none"))]
    groups = [outputs] if targets.classes else [[output] for output in outputs]
    lines = [
        say(
            "main_inputs.line", name=evidence.predictor.schema.names[index], effect=_effect(evidence, index, group, say)
        )
        for group in groups
        for index in _that_matter(evidence, group)[: max(2, MOST_LINES // len(groups))]
    ]
    return [Paragraph(say("main_inputs.heading")), Items(lines)] if lines else [Paragraph(say("main_inputs.none"))]


def _that_matter(evidence: Evidence, outputs: list[Output]) -> list[int]:
    return [index for index in evidence.ranked(outputs) if evidence.rise(index, outputs) >= LEAST_RISE]


def _effect(evidence: Evidence, index: int, outputs: list[Output], say: Language) -> Message:
    """On the output that the input moves most."""
    grid, all_values = evidence.effect(index)
    spans = np.ptp(all_values, axis=0) if len(grid) else np.zeros(all_values.shape[1])
    output = max(outputs, key=lambda output: spans[output.column])
    values = all_values[:, output.column]
    what = Message("main_inputs.chance", name=output.name) if output.is_class else output.name
    truth = ideal_values(evidence.predictor.targets, evidence.judged_sample[1])[:, output.column]
    variance = known_mean(np.square(truth - known_mean(truth, axis=0)), axis=0)
    most_alone = spans[output.column] ** 2 / 2
    if most_alone <= ALONE * evidence.rise(index, [output]) * variance:
        return Message("main_inputs.depends", what=what)
    column = evidence.predictor.schema.columns[index]
    return _Curve(Words(evidence.model, say), column, grid, output, values).described(what)


@dataclass
class _Curve:
    words: Words
    column: Column
    grid: Array
    output: Output
    values: Array

    def described(self, what: Message | str) -> Message:
        values = self.values
        lowest, highest = int(values.argmin()), int(values.argmax())
        if self.column.kind == "category":
            return self._between("labels", what, lowest, highest)
        change = values[-1] - values[0]
        if abs(change) >= ONE_WAY * np.ptp(values):
            return self._between("rises" if change > 0 else "falls", what, 0, -1)
        ends = (values[0] + values[-1]) / 2
        if values[highest] - ends > ends - values[lowest]:
            return self._between("peaks", what, lowest, highest)
        return self._between("dips", what, highest, lowest)

    def _between(self, shape: str, what: Message | str, start: int, end: int) -> Message:
        places = self.grid[[start, end]]
        if self.column.kind == "date" and np.ptp(self.grid) >= len(self.grid):  # its steps are days or longer
            places = places.round()
        settings = figures([self.column.show(value) for value in places], least=3)
        results = self.values[[start, end]].tolist()
        if self.output.is_class:
            texts = [f"{chance:.0%}" for chance in results]
        else:
            texts = [self.words.amount(self.output.name, text) for text in figures(results, least=3)]
        return Message(f"main_inputs.{shape}", what=what, x1=settings[0], x2=settings[1], y1=texts[0], y2=texts[1])
