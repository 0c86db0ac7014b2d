"""A feed-forward network, as in the textbook, and its starting weights."""

import copy
import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, DTypeLike

from bpnn.arrays import Array, as_rows, require_finite
from bpnn.engine.kernels.activations import ACTIVATIONS, OUTPUT_ONLY
from bpnn.engine.kernels.evaluation import predict
from bpnn.engine.kernels.layout import LARGEST_BLOCK, NARROW, NO_LOOKUPS, SLACK, Layout, Lookups
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.names import Names
from bpnn.threads import ThreadPool, cut

MOST_WEIGHTS = 100_000_000
FEW_ROWS = 16  # up to here, predicting reads the flat weights in place
ROW_WORK = 600  # what a row costs besides its products, counted in weights
THREAD_WORK = 30_000_000  # weights times rows that repay handing a piece to a thread
THREAD_ROWS = 2 * LARGEST_BLOCK  # the fewest that give two threads a whole block each
LONG_JOB = 100 * THREAD_WORK  # from here on, the caller only waits, so that it can hear Ctrl-C
LONG_JOB_PIECE = 10 * THREAD_WORK

Forward = Callable[[Array, Array, Array], bool]  # takes weights, rows and room for the outputs; true if all are finite


def glorot(rng: Generator, inputs: int, units: int) -> Array:
    """Glorot and Bengio 2010."""
    return rng.uniform(-1, 1, (inputs + 1, units)) * np.sqrt(6 / (inputs + units))


def he(rng: Generator, inputs: int, units: int) -> Array:
    """He et al. 2015, in its uniform form. Small biases spread the kinks."""
    matrix = rng.uniform(-1, 1, (inputs + 1, units)) * np.sqrt(6 / inputs)
    matrix[-1] /= np.sqrt(6)
    return matrix


def nguyen_widrow(rng: Generator, inputs: int, units: int) -> Array:
    """Nguyen and Widrow 1990: the units' steep parts tile the cube [−1, 1]."""
    length = 0.7 * units ** (1 / inputs)
    directions = rng.uniform(-1, 1, (inputs, units))
    places = np.linspace(-1, 1, units) if units > 1 else np.zeros(1)
    weights = directions / np.linalg.norm(directions, axis=0)
    biases = places * np.sign(directions[0])
    return length * np.vstack([weights, biases])


def rand(rng: Generator, inputs: int, units: int) -> Array:
    """Uniform on 0 to 1, as in many textbook programs."""
    return rng.uniform(0, 1, (inputs + 1, units))


SEARCHED = ("ga", "pso")  # which need rows: their draws are the first generation of a search that begins training
INITIALISERS: Names[Callable[[Generator, int, int], Array]] = Names(
    "init",
    {"glorot": glorot, "he": he, "nguyen_widrow": nguyen_widrow, "rand": rand, **dict.fromkeys(SEARCHED, glorot)},
    xavier="glorot",
    initnw="nguyen_widrow",
)


class Shape(NamedTuple):
    """All that the kernels need to know of a network, but for its weights."""

    sizes: tuple[int, ...]
    activations: tuple[str, ...]
    steepness: tuple[float, ...]
    dtype: np.dtype[np.floating]


class Network:
    """Fully connected layers over one flat vector of weights. It scales nothing. `bpnn.train` trains it.

    Args:
        sizes: The number of inputs, of each hidden layer's units, and of outputs, as in `(2, 3, 1)`.
        activation: Of the hidden layers: one name, or one for each, which that of the output layer may follow.
            The names are `identity`, `logistic`, `tanh`, `relu`, `leaky_relu`, `silu`, `exp`, `square`, `radbas`
            and `satlin`.
        output_activation: Of the output layer: any of those, or `softmax`.
        steepness: The β of f(β · net), for each layer. One number applies to each layer that is not `identity`.
        init: How the weights start: one name, or one for each layer. The names are `glorot`, `he`,
            `nguyen_widrow` and `rand`, which is uniform on 0 to 1. With `ga` or `pso`, for the whole network,
            the first training begins with a genetic or a swarm search for them (GA-BP, PSO-BP).
        dtype: `float64`, or `float32`, which trains about twice as fast.
        random_state: The seed of the starting weights. None gives new ones each time.
    """

    # What lets `train` go on where it stopped. Only the solvers look inside.
    solver_state: object
    # The seed of the search that the next training begins with, if one is due.
    search_seed: int | None = None
    # The lowest and the highest that training lets each weight be, if there are such bounds.
    bounds: Array | None = None

    def __init__(
        self,
        sizes: Sequence[int],
        activation: str | Sequence[str] = "tanh",
        output_activation: str = "identity",
        steepness: float | Sequence[float] = 1.0,
        init: str | Sequence[str] = "glorot",
        dtype: DTypeLike = "float64",
        random_state: int | np.random.Generator | None = None,
    ) -> None:
        sizes = _checked_sizes(sizes)
        precision = _checked_dtype(dtype)
        depth = len(sizes) - 1
        activations = _checked_activations(activation, output_activation, depth)
        self.shape = Shape(sizes, activations, _checked_steepness(steepness, activations), precision)
        self.init = _checked_init(init, depth)
        self._memory = np.zeros(_checked_weight_count(sizes) + SLACK, precision)
        self.reset(random_state)

    @classmethod
    def from_layers(
        cls, matrices: Sequence[Array], activations: Sequence[str], steepness: float | Sequence[float] | None = None
    ) -> Self:
        """A network with a copy of the given weights.

        Args:
            matrices: For each layer, an (inputs + 1, units) matrix whose last row is the biases, as `split`
                gives them. The network is float32 if they all are, and otherwise float64.
            activations: A name for each layer, the output layer included.
            steepness: As for `Network`; by default 1.
        """
        sizes = _sizes_of(matrices)
        if len(activations) != len(matrices):
            raise BpnnError(Message("network.activation_per_matrix", given=len(activations), needed=len(matrices)))
        single = all(np.asarray(matrix).dtype == np.float32 for matrix in matrices)
        net = cls(
            sizes,
            activation=activations[:-1],
            output_activation=activations[-1],
            steepness=1.0 if steepness is None else steepness,
            dtype="float32" if single else "float64",
            random_state=0,
        )
        for own, given in zip(net.split(net.weights), matrices, strict=True):
            own[:] = given
        return net

    def reset(self, random_state: int | np.random.Generator | None = None) -> Self:
        """Draws new starting weights from the seed `random_state`, and returns this network."""
        rng = np.random.default_rng(random_state)
        self.draw_into(self.weights, rng)
        if self.init[0] in SEARCHED:
            self.search_seed = int(rng.integers(2**63))
        self.forget_solver_state()
        return self

    def draw_into(self, flat: Array, rng: np.random.Generator) -> None:
        """Fills `flat`, a vector laid out like `weights`, with starting weights drawn from `rng`."""
        for matrix, name in zip(self.split(flat), self.init, strict=True):
            matrix[:] = INITIALISERS[name](rng, len(matrix) - 1, matrix.shape[1])

    def forget_solver_state(self) -> None:
        """Makes the next `train` start its solver afresh, and frees the memory that the last one kept."""
        self.solver_state = None

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of inputs, of each hidden layer's units, and of outputs."""
        return self.shape.sizes

    @property
    def title(self) -> str:
        """The sizes as text, as in 2-3-1."""
        return "-".join(map(str, self.sizes))

    @property
    def activations(self) -> tuple[str, ...]:
        """Each layer's activation, the output layer's last."""
        return self.shape.activations

    @property
    def steepness(self) -> tuple[float, ...]:
        """Each layer's β in f(β · net)."""
        return self.shape.steepness

    @property
    def dtype(self) -> np.dtype[np.floating]:
        """The precision of the weights, and of all arithmetic on them."""
        return self.shape.dtype

    @property
    def weights(self) -> Array:
        """Each layer's coefs and then its intercepts, end to end. Writable, as in `net.weights[:] = ...`."""
        return self._memory[:-SLACK]

    def split(self, flat: Array) -> list[Array]:
        """Views of `flat`, a vector laid out like `weights`: one (inputs + 1, units) matrix per layer, biases last."""
        matrices = []
        start = 0
        for inputs, units in pairwise(self.sizes):
            end = start + (inputs + 1) * units
            matrices.append(flat[start:end].reshape(inputs + 1, units))
            start = end
        return matrices

    @property
    def coefs(self) -> tuple[Array, ...]:
        """Each layer's (inputs, units) weights. Writable, as in `net.coefs[0][:] = ...`."""
        return tuple(matrix[:-1] for matrix in self.split(self.weights))

    @property
    def intercepts(self) -> tuple[Array, ...]:
        """Each layer's biases. Writable, as in `net.intercepts[0][:] = ...`."""
        return tuple(matrix[-1] for matrix in self.split(self.weights))

    def copy(self) -> Self:
        """A network that shares nothing with this one, and would go on training just as it would."""
        return copy.deepcopy(self)

    def astype(self, dtype: DTypeLike) -> Self:
        """A copy in the precision `dtype`: `float32` or `float64`."""
        converted = copy.copy(self)
        converted.shape = self.shape._replace(dtype=_checked_dtype(dtype))
        converted._memory = self._memory.astype(converted.dtype)
        return converted

    def predict(self, X: ArrayLike, n_jobs: int | None = None) -> Array:
        """The (rows, outputs) outputs.

        Args:
            X: Inputs, (rows, inputs). A flat list is one row, or one column if there is only one input.
            n_jobs: The most threads to use; by default every core. It changes no bit of the result.
        """
        shape = self.shape
        weights = self._memory
        rows = as_rows(X, shape.sizes[0], shape.dtype, "X")
        count = len(rows)
        outputs = np.empty((count, shape.sizes[-1]), shape.dtype)
        forward = _forward_pass(shape, count <= FEW_ROWS)
        if count < THREAD_ROWS:
            finite = forward(weights, rows, outputs)
        else:
            finite = _forward_in_bulk(forward, weights, rows, outputs, n_jobs)
        if not finite:
            require_finite(rows, "X")
            raise BpnnError(Message("network.overflow"))
        return outputs

    def __repr__(self) -> str:
        return f"Network({self.title}, {', '.join(self.activations)}, {self.dtype})"


def count_weights(sizes: Sequence[int]) -> int:
    """Of a network with these layers, its biases included."""
    return sum((inputs + 1) * units for inputs, units in pairwise(sizes))


@lru_cache(maxsize=256)
def layout_of(shape: Shape, rows: int, lookups: Lookups = NO_LOOKUPS) -> Layout:
    """The kernels' layout for blocks of up to that many rows. It is shared, so nothing may change it."""
    return Layout(*shape, rows, lookups=lookups)


@lru_cache(maxsize=256)
def _forward_pass(shape: Shape, few_rows: bool) -> Forward:
    """The kernel with all that depends only on the shape filled in: one row takes about a microsecond."""
    if few_rows:
        layout = Layout(*shape, FEW_ROWS, padded=False)
        padded = 0
    elif max(shape.sizes[1:]) <= NARROW:
        layout = Layout(*shape, LARGEST_BLOCK, padded=False, turned=True)
        padded = 0
    else:
        layout = Layout(*shape, LARGEST_BLOCK)
        padded = layout.weights
    layers = layout.layers
    dtype = shape.dtype
    kernel = predict.unchecked(dtype)
    size = padded + layout.scratch + SLACK
    return lambda weights, rows, outputs: kernel(layers, weights, 1, np.empty(size, dtype), padded, rows, outputs)


def _forward_in_bulk(forward: Forward, weights: Array, rows: Array, outputs: Array, n_jobs: int | None) -> bool:
    """Shares the rows among threads, if there is enough work to repay it."""
    count = len(rows)
    work = count * (len(weights) + ROW_WORK)
    if work < 2 * THREAD_WORK:
        return forward(weights, rows, outputs)

    def forward_part(part: slice) -> bool:
        return forward(weights, rows[part], outputs[part])

    blocks = count // LARGEST_BLOCK
    with ThreadPool(n_jobs) as pool:
        if work < LONG_JOB:
            finite = pool.share(forward_part, cut(count, min(work // THREAD_WORK, blocks, pool.size)))
        else:
            finite = list(pool.map(forward_part, cut(count, min(work // LONG_JOB_PIECE, blocks))))
    return all(finite)


def _checked_sizes(sizes: Sequence[int]) -> tuple[int, ...]:
    is_list = np.ndim(sizes) == 1 and len(sizes) >= 2
    if not is_list or not all(isinstance(size, int | np.integer) and size > 0 for size in sizes):
        raise BpnnError(Message("network.bad_sizes", sizes=repr(sizes)))
    return tuple(int(size) for size in sizes)


def _checked_dtype(dtype: DTypeLike) -> np.dtype[np.floating]:
    name = np.dtype(dtype).name  # which leaves out the byte order: the kernels need the machine's own
    if name not in ("float32", "float64"):
        raise BpnnError(Message("network.bad_dtype", dtype=str(np.dtype(dtype))))
    return np.dtype(name)


def _checked_activations(hidden: str | Sequence[str], output: str, depth: int) -> tuple[str, ...]:
    ends_with_output = np.ndim(hidden) == 1 and len(hidden) == depth
    if ends_with_output and ACTIVATIONS.resolve(output) in ("identity", ACTIVATIONS.resolve(hidden[-1])):
        hidden, output = hidden[:-1], hidden[-1]
    given = _per_layer(hidden, depth - 1, "activation", complaint="network.activation_count")
    names = [ACTIVATIONS.resolve(name) for name in given]
    for name in names:
        if name in OUTPUT_ONLY:
            raise BpnnError(Message("network.output_only", activation=name))
    return (*names, ACTIVATIONS.resolve(output))


def _checked_init(init: str | Sequence[str], depth: int) -> tuple[str, ...]:
    names = tuple(INITIALISERS.resolve(name) for name in _per_layer(init, depth, "init"))
    for name in names:
        if name in SEARCHED and len(set(names)) > 1:
            raise BpnnError(Message("search.for_all_layers", init=name))
    return names


def _checked_steepness(steepness: float | Sequence[float], activations: Sequence[str]) -> tuple[float, ...]:
    betas = [float(beta) for beta in _per_layer(steepness, len(activations), "steepness")]
    if not all(0 < beta < math.inf for beta in betas):
        raise BpnnError(Message("network.bad_steepness", steepness=repr(steepness)))
    if np.ndim(steepness) == 0:
        betas = [1.0 if name == "identity" else beta for name, beta in zip(activations, betas, strict=True)]
    return tuple(betas)


def _checked_weight_count(sizes: Sequence[int]) -> int:
    count = count_weights(sizes)
    if count > MOST_WEIGHTS:
        raise BpnnError(Message("network.too_large", count=count, most=MOST_WEIGHTS))
    return count


def _per_layer(value: ArrayLike, count: int, option: str, complaint: str = "network.entry_count") -> Array:
    """A value for each layer. A single one serves them all."""
    values = np.array(value, object)
    if values.ndim == 0:
        return values.repeat(count)
    if len(values) != count:
        raise BpnnError(Message(complaint, option=option, given=len(values), needed=count))
    return values


def _sizes_of(matrices: Sequence[Array]) -> list[int]:
    """The layer sizes, if each matrix has a row for each unit of the one before, and one for the biases."""
    shapes = [np.shape(matrix) for matrix in matrices]
    are_matrices = {len(shape) for shape in shapes} == {2}
    if not are_matrices or any(above[0] != below[1] + 1 for below, above in pairwise(shapes)):
        raise BpnnError(Message("network.bad_matrices", shapes=shapes))
    inputs = shapes[0][0] - 1
    return [inputs, *(units for _, units in shapes)]
