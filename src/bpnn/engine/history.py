"""What happened in a training run."""

from dataclasses import dataclass, field, replace

from bpnn.messages import Message

STOP_REASONS = (
    "goal",
    "max_iter",
    "no_progress",
    "validation",
    "converged",
    "time_limit",
    "max_fun",
    "min_grad",
    "callback",
    "interrupted",
    "imitated",
)


@dataclass
class History:
    """What happened in one training run. Each curve has an entry for each epoch.

    Attributes:
        solver: Its name.
        loss_curve: What was minimised, penalty included. `br` leaves out its own, which moves.
        error_curve: The squared error, which `goal` is judged on.
        validation_curve: The loss on the validation rows, on the scale of `loss_curve`.
        validation_epochs: The epochs that `validation_curve` covers, if not all.
        stop_reason: goal, max_iter, no_progress, validation, converged, time_limit, max_fun, min_grad,
            callback, interrupted or imitated. `message` says it in plain words.
        best_iter: The epoch whose weights were kept.
        seconds: How long it took.
        effective_parameters: For `br`, how many of the weights the data determine.
        restart_losses: Each start's result, if there were several.
        evaluations: How many passes over the training rows it took, with any search and restarts.
        search: `ga` or `pso`, if the starting weights were searched for.
        search_population: How many sets of weights were tried in each generation.
        search_curve: The lowest training loss after each generation.
    """

    solver: str
    loss_curve: list[float] = field(default_factory=list)
    error_curve: list[float] = field(default_factory=list)
    validation_curve: list[float] = field(default_factory=list)
    validation_epochs: list[int] = field(default_factory=list)
    stop_reason: str = ""
    best_iter: int = 0
    seconds: float = 0.0
    effective_parameters: float | None = None
    restart_losses: list[float] = field(default_factory=list)
    evaluations: int = 0
    search: str | None = None
    search_population: int = 0
    search_curve: list[float] = field(default_factory=list)

    @property
    def n_iter(self) -> int:
        """How many epochs ran."""
        return len(self.loss_curve)

    @property
    def kept_loss(self) -> float:
        """At the epoch that was kept: on the validation rows, or else on the training rows."""
        curve = self.validation_curve or self.loss_curve
        return curve[self.best_iter - 1]

    @property
    def how_started(self) -> Message | None:
        """A sentence on the search for the starting weights, if there was one."""
        if self.search is None:
            return None
        method = Message(f"search.{self.search}")
        generations = len(self.search_curve)
        return Message("search.started", method=method, population=self.search_population, generations=generations)

    @property
    def why_stopped(self) -> Message:
        """`message`, for any language."""
        return Message(f"stop.{self.stop_reason}")

    @property
    def message(self) -> str:
        """Why training stopped, in plain words."""
        return str(self.why_stopped)

    def followed_by(self, later: "History") -> "History":
        """The two runs as one. It takes over this run's curves, which `partial_fit` must not copy each time."""
        best_iter = self.n_iter + later.best_iter
        curves = {name: getattr(self, name) for name in ("loss_curve", "error_curve", "validation_curve")}
        for name, curve in curves.items():
            curve += getattr(later, name)
        return replace(
            later,
            **curves,
            best_iter=best_iter,
            seconds=self.seconds + later.seconds,
            evaluations=self.evaluations + later.evaluations,
            search=self.search,
            search_population=self.search_population,
            search_curve=self.search_curve,
        )

    def __repr__(self) -> str:
        loss = f"{self.loss_curve[-1]:.6g}" if self.loss_curve else None
        return f"History(solver={self.solver!r}, n_iter={self.n_iter}, loss={loss}, stop_reason={self.stop_reason!r})"
