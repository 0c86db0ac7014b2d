"""From a predictor to steps."""

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import MULTILABEL, REGRESSION
from bpnn.data.schema import Schema
from bpnn.data.tables.hints import Hints
from bpnn.engine.network import Network
from bpnn.export.steps import (
    Affine,
    Angle,
    Apply,
    Clip,
    Flag,
    Gaps,
    Join,
    Mix,
    Program,
    Rescale,
    Squash,
    Step,
    TableLookup,
    Take,
    describe_input,
    gaps_among_numbers,
)
from bpnn.predictor.features import Curved, Features, Numbers
from bpnn.predictor.learner import BaseLearner
from bpnn.predictor.link import CURVES, Bend, Bounds, Link, Readout
from bpnn.predictor.predictor import FLOOR, Predictor, Tail
from bpnn.predictor.targets import Decision

RESULT = "y"
TERM = "one"  # a vector on its way into the result
LARGEST = 1e300  # stands for no limit, since not every format can write infinity
SLACK = 1e200  # for each range by which an input lies beyond its own


def lower(predictor: Predictor, hints: Hints, stem: str) -> Program:
    """`hints` are those by which the model reads new rows. `stem` is that of the export's file."""
    lowering = _Lowering(predictor, hints, stem)
    for learner in predictor.learners:
        lowering.learner(learner)
    if predictor.tail:
        lowering.tail(predictor.tail)
    if predictor.readout:
        lowering.readout(predictor.readout, predictor.targets.link.angles)
    if predictor.targets.task == REGRESSION:
        lowering.link(predictor.targets.link, RESULT)
        if limits := predictor.limits_among_data:
            lowering.limits_among_data(limits, predictor.schema)
    else:
        lowering.probabilities(predictor.sharpness)
    return lowering.program


def _flag(decision: Decision | None) -> Flag | None:
    if decision is None or decision.threshold is None:
        return None
    return Flag(decision.positive, decision.threshold)


class _Lowering:
    """Each method appends the steps of one part of the predictor."""

    def __init__(self, predictor: Predictor, hints: Hints, stem: str) -> None:
        schema = predictor.schema
        self.targets = predictor.targets
        self.program = Program(
            stem=stem,
            columns=[describe_input(column, hints) for column in schema.columns],
            gap_words=gaps_among_numbers(hints),
            targets=self.targets.names,
            classes=self.targets.classes,
            is_multilabel=self.targets.task == MULTILABEL,
            flag=_flag(self.targets.decision),
        )
        self.widths: dict[str, int] = {}  # of each vector, as it now stands
        # A program takes its numbers and its texts apart. This is each column's place among its own kind.
        self.place = np.empty(len(schema.columns), int)
        self.place[schema.numbers] = np.arange(len(schema.numbers))
        self.place[schema.categories] = np.arange(len(schema.categories))

    def add(self, step: Step, width: int | None = None) -> str:
        """Returns the name of its result, which by default is as wide as before."""
        if width is not None:
            self.widths[step.out] = width
        self.program.steps.append(step)
        self.program.widths.append(self.widths[step.out])
        return step.out

    def learner(self, learner: BaseLearner) -> None:
        inputs = self.features(learner.features)
        if learner.link is None:
            self._add_networks(learner.networks, inputs, learner.share, RESULT)
            return
        self.widths.pop("learner", None)
        self._add_networks(learner.networks, inputs, 1.0, "learner")
        self.link(learner.link, "learner")
        self._add_to(RESULT, "learner", learner.share)

    def _add_networks(self, networks: list[Network], inputs: str, share: float, total: str) -> None:
        if len(networks) == 1 and share == 1:
            self.network(networks[0], inputs, total)
            return
        for net in networks:
            self._add_to(total, self.network(net, inputs, TERM), share / len(networks))

    def _add_to(self, total: str, term: str, share: float) -> None:
        if total in self.widths:
            self.add(Mix(total, [term, total], [share, 1.0]))
        else:
            self.add(Mix(total, [term], [share]), self.widths[term])

    def features(self, features: Features) -> str:
        parts = []
        if len(features.numbers):
            parts.append(self._numbers(features.numbers, "z"))
        for number, block in enumerate(features.curved, 1):
            parts.append(self._curved(block, f"f{number}"))
        if len(features.gap_source):
            parts.append(self.add(Gaps("gaps", self.place[features.gap_source]), len(features.gap_source)))
        for number, lookup in enumerate(features.lookups, 1):
            step = TableLookup(f"c{number}", int(self.place[lookup.source]), lookup.table)
            parts.append(self.add(step, lookup.table.shape[1]))
        return parts[0] if len(parts) == 1 else self.add(Join("inputs", parts), features.width)

    def _take(self, out: str, columns: Array, center: Array, scale: Array) -> str:
        """A gap counts as the centre, and so gives 0."""
        return self.add(Take(out, self.place[columns], fill=center, center=center, scale=scale), len(columns))

    def _numbers(self, numbers: Numbers, out: str) -> str:
        self._take(out, numbers.source, numbers.center, numbers.scale)
        if not numbers.affine:
            self._clip(out, numbers.low, numbers.high)
        if numbers.softness.any():
            self.add(Squash(out, out, numbers.softness))
        return out

    def _curved(self, block: Curved, out: str) -> str:
        self._numbers(block.numbers, out)
        if (block.gain != 1).any() or block.shift.any():
            self.add(Rescale(out, out, block.gain, block.shift))
        return self.add(Apply(out, out, block.function))

    def _clip(self, vector: str, low: Array, high: Array) -> None:
        self.add(Clip(vector, vector, np.maximum(low, -LARGEST), np.minimum(high, LARGEST)))

    def network(self, net: Network, source: str, out: str) -> str:
        names = [f"h{number}" for number in range(1, len(net.activations))] + [out]
        for layer, matrix in enumerate(net.split(net.weights)):
            weights = matrix * net.steepness[layer]
            source = self.add(Affine(names[layer], source, weights[:-1], weights[-1]), matrix.shape[1])
            self._activate(source, net.activations[layer])
        return source

    def _activate(self, vector: str, activation: str) -> None:
        width = self.widths[vector]
        if activation == "satlin":
            self._clip(vector, np.zeros(width), np.ones(width))
        elif activation == "radbas":
            self.add(Apply(vector, vector, "square"))
            self.add(Mix(vector, [vector], [-1.0]))
            self.add(Apply(vector, vector, "exp"))
        elif activation != "identity":
            self.add(Apply(vector, vector, activation))

    def tail(self, tail: Tail) -> None:
        inputs, outputs = tail.slopes.shape
        beyond = self._take("beyond", tail.source, tail.low, np.ones(inputs))
        within = self.add(Clip("within", beyond, np.zeros(inputs), tail.high - tail.low), inputs)
        self.add(Mix(beyond, [beyond, within], [1.0, -1.0]))
        zeros = np.zeros(inputs)
        for slopes, low, high in [(tail.slopes_below, -tail.length, zeros), (tail.slopes, zeros, tail.length)]:
            self.add(Clip(within, beyond, low, high))
            self.add(Affine(TERM, within, slopes, np.zeros(outputs)), outputs)
            self.add(Mix(RESULT, [RESULT, TERM], [1.0, 1.0]))

    def readout(self, readout: Readout, angles: list[int]) -> None:
        """Steps work on whole vectors, so a target that is no angle gets the angle 0, and is added to that."""
        learned = self.add(Join("learned", [RESULT]), self.widths[RESULT])
        own, sines = np.hsplit(readout.matrix, [len(self.targets.names)])

        def mixed(out: str, matrix: Array) -> str:
            return self.add(Affine(out, learned, matrix[:-1], matrix[-1]), matrix.shape[1])

        is_angle = np.isin(np.arange(own.shape[1]), angles)
        mixed(RESULT, own * ~is_angle)
        if angles:
            cosines = own * is_angle
            cosines[-1, ~is_angle] = 1
            sides = [mixed("sine", sines @ np.eye(len(is_angle))[angles]), mixed("cosine", cosines)]
            self._add_to(RESULT, self.add(Angle(TERM, sides), len(is_angle)), 1.0)

    def limits_among_data(self, limits: Bounds, schema: Schema) -> None:
        """Steps cannot branch. So the excess over a limit is taken off, less a slack that is huge beyond the range."""
        source = np.array(schema.varying, np.intp)
        width = len(limits.low)
        slack = self.add(Rescale("slack", RESULT, np.zeros(width), np.zeros(width)), width)
        if len(source):
            low, high = schema.bounds[:, source]
            sides = np.concatenate([-1 / (high - low), 1 / (high - low)])
            beyond = self._take("beyond", np.tile(source, 2), np.concatenate([low, high]), sides)
            self.add(Clip(beyond, beyond, np.zeros(len(sides)), np.ones(len(sides))))
            self.add(Affine(slack, beyond, np.full((len(sides), width), SLACK), np.zeros(width)))
        for side, limit in [(-1.0, limits.low), (1.0, limits.high)]:
            if np.isfinite(limit).any():
                self.add(Rescale(TERM, RESULT, np.full(width, side), -side * limit.clip(-LARGEST, LARGEST)), width)
                self.add(Mix(TERM, [TERM, slack], [1.0, -1.0]))
                self.add(Apply(TERM, TERM, "relu"))
                self.add(Mix(RESULT, [RESULT, TERM], [1.0, -side]))

    def link(self, link: Link, vector: str) -> None:
        center = link.center.copy()
        for bend in link.bends:
            center[bend.target] += bend.shift
        self.add(Rescale(vector, vector, link.scale, center))
        for curve in dict.fromkeys(bend.curve for bend in link.bends):
            self._bend([bend for bend in link.bends if bend.curve == curve], vector)
        if link.has_limits:
            self._clip(vector, link.low, link.high)

    def _bend(self, bends: list[Bend], vector: str) -> None:
        """Applies one curve. Steps work on whole vectors, so the other targets are masked out and added back."""
        width = self.widths[vector]
        bent, origins, spans = np.zeros((3, width))
        for bend in bends:
            bent[bend.target] = 1
            origins[bend.target] = bend.origin
            spans[bend.target] = bend.span
        has_others = not bent.all()
        if has_others:
            self.add(Rescale("others", vector, 1 - bent, np.zeros(width)), width)
            self.add(Rescale(vector, vector, bent, np.zeros(width)))
        self.add(Apply(vector, vector, CURVES[bends[0].curve].function))
        if origins.any() or (spans != 1).any():
            self.add(Rescale(vector, vector, spans, origins))
        if has_others:
            self.add(Mix(vector, [vector, "others"], [1.0, 1.0]))

    def probabilities(self, sharpness: float) -> None:
        if len(self.targets.classes) == 2:  # from the one output to both classes' chances
            no = self.add(Rescale(TERM, RESULT, np.array([-1.0]), np.ones(1)), 1)
            yes = self.add(Join("yes", [RESULT]), 1)
            self.add(Join(RESULT, [no, yes]), 2)
        if sharpness == 1:
            return
        if self.targets.task == MULTILABEL:
            log_no = self._log(TERM, sign=-1, shift=1 + FLOOR)
            log_yes = self._log(RESULT, sign=1, shift=FLOOR)
            self.add(Mix(RESULT, [log_yes, log_no], [sharpness, -sharpness]))
            self.add(Apply(RESULT, RESULT, "logistic"))
        else:
            self.add(Mix(RESULT, [self._log(RESULT, sign=1, shift=FLOOR)], [sharpness]))
            self.add(Apply(RESULT, RESULT, "softmax"))

    def _log(self, out: str, sign: int, shift: float) -> str:
        """log(sign · result + shift)"""
        ones = np.ones(self.widths[RESULT])
        self.add(Rescale(out, RESULT, sign * ones, shift * ones), len(ones))
        return self.add(Apply(out, out, "log"))
