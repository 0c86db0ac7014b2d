"""`bpnn.train`, and the one loop, which owns stopping, the history, callbacks and keeping the best weights."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bpnn.arrays import Array
from bpnn.engine.control import Control, Stopped
from bpnn.engine.history import History
from bpnn.engine.network import Network
from bpnn.engine.objective import LocalSource, Objective, Order, Samples, Source, check_targets
from bpnn.engine.options import TRAINING_OPTIONS, Options, make_options
from bpnn.engine.searches import WeightSearch, report_idle_search
from bpnn.engine.solvers import make_solver, report_ignored, settle_solver
from bpnn.errors import BpnnError, DivergenceError
from bpnn.messages import Message
from bpnn.options import documenting
from bpnn.threads import ThreadPool

Callback = Callable[[History], object]
BLOW_UP = 1e8  # a loss this many times its first value, and this large, has diverged


class Run:
    """One network's training. A solver is never allowed past an epoch at which a rule might stop it.

    `marks` are the epochs after which to call back; by default, all.
    """

    def __init__(
        self,
        net: Network,
        source: Source,
        validation: Source | None,
        options: Options,
        control: Control,
        callback: Callback | None = None,
        marks: Sequence[int] = (),
    ) -> None:
        self.net = net
        self.validation = validation
        self.options = options
        self.control = control
        self.callback = callback
        self.marks = marks

        self.started = time.perf_counter()
        self.objective = Objective(net, source, options)
        self.solver = make_solver(net, self.objective, options)
        self.history = History(options.solver)
        self.first_weights = self.objective.within_bounds(net.weights.copy())

        # The watched loss is that of the validation rows if there are any, or else the training loss.
        self.best_weights = self.first_weights
        self.best_loss = math.inf  # at `best_weights`
        self.lowest_loss = math.inf  # of any epoch, though the solver may not have paused there
        self.stale_epochs = 0

    def finish(self) -> History:
        """Trains until a rule says to stop, and leaves the weights to keep in the network."""
        history = self.history
        try:
            with np.errstate(all="ignore"):
                if self.net.search_seed is not None:
                    self._search()
                while True:
                    self.advance()
        except Stopped as stop:
            history.stop_reason = stop.args[0]
        self.control.advance(1 - history.n_iter / self.options.max_iter)
        self.net.solver_state = self.solver.state()
        if self.validation or history.stop_reason == "interrupted":
            self.net.weights[:] = self.best_weights
        else:
            self.net.weights[:] = self._checked_weights()
            history.best_iter = history.n_iter
        self.net.search_seed = None
        history.evaluations = self.objective.evaluations
        history.effective_parameters = self.solver.effective_parameters
        history.seconds = time.perf_counter() - self.started
        return history

    def _search(self) -> None:
        """Moves the solver to the best weights that the network's search finds."""
        search = WeightSearch(self.net, self.objective, self.options)
        search.run()
        self.best_weights = self.objective.within_bounds(search.best_weights)
        self.solver.weights = self.best_weights.copy()
        self.history.search = search.name
        self.history.search_population = self.options.population
        self.history.search_curve = search.curve

    def advance(self) -> None:
        """Lets the solver work for a moment, then applies each rule for stopping. One that holds raises `Stopped`."""
        options = self.options
        losses, errors = self.solver.advance(self._epochs_allowed())
        if losses:
            self._record(losses, errors)
            self.control.advance(len(losses) / options.max_iter)
            if self.callback:
                self._call_back(self.callback)
            if options.goal and errors[-1] <= options.goal:
                raise Stopped("goal")
        if self.stale_epochs >= options.patience:
            if not self.solver.slow_down():
                raise Stopped("validation" if self.validation else "no_progress")
            self.stale_epochs = 0
        if self.history.n_iter >= options.max_iter:
            raise Stopped("max_iter")
        if self.control.stopped:
            raise Stopped("interrupted")
        if options.time_limit and time.perf_counter() - self.started > options.time_limit:
            raise Stopped("time_limit")

    def _epochs_allowed(self) -> int:
        """How many may pass before the loop has to look at the weights, or might have to stop."""
        if self.validation or (self.callback and not self.marks):
            return 1
        done = self.history.n_iter
        allowed = self.options.max_iter - done
        for mark in self.marks:
            if mark > done:
                allowed = min(allowed, mark - done)
        if self.options.tol:
            allowed = min(allowed, self.options.patience - self.stale_epochs)
        return allowed

    def _call_back(self, callback: Callback) -> None:
        if self.marks and self.history.n_iter not in self.marks:
            return
        self.net.weights[:] = self.solver.weights
        if callback(self.history):
            raise Stopped("callback")

    def _record(self, losses: list[float], errors: list[float]) -> None:
        history = self.history
        weights = self._checked_weights()
        first_loss = history.loss_curve[0] if history.loss_curve else losses[0]
        if not losses[-1] <= BLOW_UP * max(1.0, first_loss):  # which NaN is not, either
            raise self._divergence()
        watched = losses
        if self.validation:
            per_row = self.validation.sums(weights, Order.VALUE).loss / self.validation.weight
            watched = [per_row * self.objective.source.weight * self.objective.scale]
            history.validation_curve += watched
        history.loss_curve += losses
        history.error_curve += errors
        if watched[-1] < self.best_loss:
            self.best_loss = watched[-1]
            self.best_weights = weights.copy()
            history.best_iter = history.n_iter
        if self.validation or self.options.tol:
            self._count_stale_epochs(watched)

    def _count_stale_epochs(self, watched: list[float]) -> None:
        for loss in watched:
            if loss < self.lowest_loss - self.options.tol:
                self.stale_epochs = 0
            else:
                self.stale_epochs += 1
            self.lowest_loss = min(self.lowest_loss, loss)

    def _checked_weights(self) -> Array:
        weights = self.solver.weights
        if not np.isfinite(weights).all():
            raise self._divergence()
        return weights

    def _divergence(self) -> DivergenceError:
        """Puts back the weights that the network came with, and returns the error to raise."""
        self.net.weights[:] = self.first_weights
        rate = self.solver.rate
        if rate:
            return DivergenceError(Message("training.diverged_at_rate", rate=rate, lower=rate / 10))
        return DivergenceError(Message("training.diverged"))


@documenting(TRAINING_OPTIONS)
def train(
    net: Network,
    X: ArrayLike,
    Y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    validation: tuple[ArrayLike, ...] | None = None,
    callback: Callback | None = None,
    **options: Any,
) -> History:
    """Trains `net` in place. It scales nothing and splits nothing.

    A second call goes on where the first stopped, with the solver's state, unless the weights have
    changed in between. Ctrl-C ends the run and keeps the best weights so far.

    Args:
        net: The network.
        X: Inputs, (rows, inputs).
        Y: Targets, (rows, outputs).
        sample_weight: How many times each row counts.
        validation: `(X, Y)` or `(X, Y, sample_weight)`. Training stops after `patience` epochs
            without a new best loss on these rows, and keeps the best epoch's weights.
        callback: Called with the history after each epoch. A true result stops training.
        **options: Any of those below. One that the solver or the loss has no use for gives a `BpnnWarning`.
            The solver `auto` is `adam` if a mini-batch option is set, or else `lm` for a small job and `lbfgs` for a
            large one. A batch is all the rows unless `batch_size` is set. The losses `entropy` and `hybrid` need tanh,
            logistic or softmax outputs, and `poisson` needs exp.

    Returns:
        The history: the loss at each epoch, and why training stopped.

    Raises:
        DivergenceError: The loss grew without bound. The network then has the weights that it came with.
    """
    samples = Samples.checked(net, X, Y, sample_weight)
    held_out = None if validation is None else _checked_validation(net, validation)
    settled = settle_solver(make_options(options), net, len(samples))
    report_ignored(settled)
    report_idle_search(net, settled)
    check_targets(samples.Y, settled.loss, net.activations[-1])
    if held_out:
        check_targets(held_out.Y, settled.loss, net.activations[-1])
    control = Control.of_caller() if settled.n_restarts > 1 else Control()
    with control.hearing_ctrl_c():
        return train_samples(net, samples, held_out, settled, control, callback)


def train_samples(
    net: Network,
    samples: Samples,
    validation: Samples | None,
    options: Options,
    control: Control,
    callback: Callback | None = None,
    marks: Sequence[int] = (),
) -> History:
    """`train`, for arguments that are already checked. `marks` are the epochs after which to call back."""
    if options.n_restarts > 1:
        return _train_restarts(net, samples, validation, options, control, callback)
    with ThreadPool(options.n_jobs) as pool:
        source = LocalSource(net.shape, samples, options, pool, control)
        judge = LocalSource(net.shape, validation, options, pool, control) if validation else None
        return Run(net, source, judge, options, control, callback=callback, marks=marks).finish()


def search_now(net: Network, samples: Samples, options: Options, control: Control) -> None:
    """Runs any search that the next training would begin with, and leaves its best weights in `net`."""
    if net.search_seed is None:
        return
    with ThreadPool(options.n_jobs) as pool:
        source = LocalSource(net.shape, samples, options, pool, control)
        search = WeightSearch(net, Objective(net, source, options), options)
        search.run()
    net.weights[:] = search.best_weights
    net.search_seed = None


def _checked_validation(net: Network, validation: tuple[ArrayLike, ...]) -> Samples:
    if not isinstance(validation, tuple | list) or len(validation) not in (2, 3):
        raise BpnnError(Message("training.bad_validation"))
    return Samples.checked(net, *validation)


class _Restart(NamedTuple):
    net: Network
    history: History


def _train_restarts(
    net: Network,
    samples: Samples,
    validation: Samples | None,
    options: Options,
    control: Control,
    callback: Callback | None,
) -> History:
    """Leaves `net` with the weights of the start that reached the lowest loss."""
    outcomes = control.map(partial(_train_copy, samples, validation, callback), _starts(net, options), options.n_jobs)
    finished = [outcome for outcome in outcomes if isinstance(outcome, _Restart)]
    if not finished:
        raise next(outcome for outcome in outcomes if isinstance(outcome, DivergenceError))
    # A start that was interrupted in its first epoch has no loss to compare.
    scored = [restart for restart in finished if restart.history.best_iter]
    winner = min(scored, key=lambda restart: restart.history.kept_loss, default=finished[0])
    net.weights[:] = winner.net.weights
    net.solver_state = winner.net.solver_state
    net.search_seed = None
    winner.history.restart_losses = [restart.history.kept_loss for restart in scored]
    winner.history.evaluations = sum(restart.history.evaluations for restart in finished)
    return winner.history


def _starts(net: Network, options: Options) -> list[tuple[Network, Options]]:
    """The network as it stands, then fresh ones. Each gets a seed, one thread and its share of the time."""
    share = options.time_limit / options.n_restarts if options.time_limit else None
    single = replace(options, n_restarts=1, n_jobs=1, time_limit=share)
    starts = [(net, single)]
    for seed in range(options.random_state + 1, options.random_state + options.n_restarts):
        starts.append((net.copy().reset(seed), replace(single, random_state=seed)))
    return starts


def _train_copy(
    samples: Samples,
    validation: Samples | None,
    callback: Callback | None,
    task: tuple[Network, Options],
    control: Control,
) -> _Restart | DivergenceError:
    start, options = task
    net = start.copy()
    try:
        history = train_samples(net, samples, validation, options, control, callback)
    except DivergenceError as error:
        return error
    return _Restart(net, history)
