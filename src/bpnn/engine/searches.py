"""Searches for starting weights: a genetic algorithm (GA-BP) and a particle swarm (PSO-BP)."""

import math
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
from numpy.random import Generator

from bpnn.arrays import Array
from bpnn.engine.control import Stopped
from bpnn.engine.network import SEARCHED, Network
from bpnn.engine.objective import Objective, Order
from bpnn.engine.options import DEFAULTS, Options
from bpnn.errors import BpnnError, BpnnWarning
from bpnn.messages import Message

BLEND = 0.5  # α: how far beyond its parents a child's weight may lie, as a share of the gap between them
MUTATION_CHANCE = 0.05  # for each weight

# The constriction χ for φ = 4.1, and χφ/2 (Clerc and Kennedy 2002).
INERTIA = 0.7298
PULL = 1.49618


def evolve(members: Array, losses_of: Callable[[Array], Array], rng: Generator) -> Iterator[None]:
    """A real-coded genetic algorithm with the blend crossover BLX-α (Eshelman and Schaffer 1993).

    Parents are chosen by tournaments of two. The best of the parents and children together live on.
    """
    size = len(members)
    spread = members.std(axis=0)
    losses = losses_of(members)
    while True:
        yield
        mothers = members[_tournaments(losses, rng)]
        fathers = members[_tournaments(losses, rng)]
        children = mothers + rng.uniform(-BLEND, 1 + BLEND, members.shape) * (fathers - mothers)
        mutates = rng.random(members.shape) < MUTATION_CHANCE
        children += mutates * rng.normal(0, spread, members.shape)

        all_losses = np.concatenate([losses, losses_of(children)])
        survivors = np.argsort(all_losses, kind="stable")[:size]
        members = np.vstack([members, children])[survivors]
        losses = all_losses[survivors]


def _tournaments(losses: Array, rng: Generator) -> Array:
    """The winners' places: as many as there are members."""
    first, second = rng.integers(len(losses), size=(2, len(losses)))
    return np.where(losses[first] <= losses[second], first, second)


def fly(members: Array, losses_of: Callable[[Array], Array], rng: Generator) -> Iterator[None]:
    """A swarm (Kennedy and Eberhart 1995): each particle is drawn to its own best place, and to the best of all."""
    top_speed = members.std(axis=0)  # longer moves would mostly saturate the units
    x = members
    v = np.zeros_like(x)
    own_best = x.copy()
    own_losses = losses_of(x)
    while True:
        yield
        swarm_best = own_best[own_losses.argmin()]
        r1, r2 = rng.random((2, *x.shape))
        v = INERTIA * v + PULL * r1 * (own_best - x) + PULL * r2 * (swarm_best - x)
        v = np.clip(v, -top_speed, top_speed)
        x = x + v

        losses = losses_of(x)
        improved = losses < own_losses
        own_best[improved] = x[improved]
        own_losses[improved] = losses[improved]


# It takes the first (members, weights) and what gives their losses. It yields after each generation, without end.
Method = Callable[[Array, Callable[[Array], Array], Generator], Iterator[None]]

SEARCHES: dict[str, Method] = {"ga": evolve, "pso": fly}
SEARCH_OPTIONS = ("population", "generations")
MOST_NUMBERS = 20_000_000  # members times weights; a search holds some ten such arrays
SHARE_OF_TIME = 0.5  # of a time limit; the rest is for training


class WeightSearch:
    """The search that a network awaits. It sees only the objective, and so only the training rows."""

    def __init__(self, net: Network, objective: Objective, options: Options) -> None:
        self.name = net.init[0]
        self.net = net
        self.objective = objective
        self.options = options
        self.deadline = time.perf_counter() + SHARE_OF_TIME * (options.time_limit or math.inf)
        self.best_weights = net.weights.astype(np.float64)
        self.best_loss = math.inf
        self.curve: list[float] = []  # `best_loss` after each generation

    def run(self) -> None:
        """Ctrl-C or the clock may end it early. The best weights so far then stand."""
        rng = np.random.default_rng(self.net.search_seed)
        generations = SEARCHES[self.name](self._first_members(rng), self._losses_of, rng)
        with suppress(Stopped), np.errstate(all="ignore"):
            for _ in islice(generations, self.options.generations):
                self.curve.append(self.best_loss)

    def _first_members(self, rng: Generator) -> Array:
        """The network as it stands, and fresh draws."""
        population = self.options.population
        size = self.net.weights.size
        if population * size > MOST_NUMBERS:
            raise BpnnError(Message("search.too_large", population=population, weights=size, most=MOST_NUMBERS))
        members = np.tile(self.best_weights, (population, 1))
        for member in members[1:]:
            self.net.draw_into(member, rng)
        return members

    def _losses_of(self, members: Array) -> Array:
        return np.array([self._loss_of(member) for member in members])

    def _loss_of(self, weights: Array) -> float:
        if time.perf_counter() > self.deadline:
            raise Stopped("time_limit")
        loss = self.objective(weights, Order.VALUE).loss
        if loss < self.best_loss:
            self.best_loss = loss
            self.best_weights = weights.copy()
        return math.inf if math.isnan(loss) else loss


def report_idle_search(net: Network, options: Options) -> None:
    """Warns of each option of a search that was set for a network that has none."""
    if net.init[0] in SEARCHED:
        return
    for name in SEARCH_OPTIONS:
        if getattr(options, name) != DEFAULTS[name]:
            warnings.warn(BpnnWarning(Message("search.idle_option", option=name)), stacklevel=3)
