"""What happened in a training run."""

from dataclasses import dataclass, field, replace

STOP_REASONS = {
    "goal": "The squared error reached the goal.",
    "max_iter": "Every epoch was used. If the loss was still falling, raise max_iter.",
    "no_progress": "The loss stopped falling. For a closer fit, lower tol or add units.",
    "validation": "The loss on the validation rows stopped falling, so the best epoch was kept to avoid overfitting.",
    "converged": "No step lowers the loss any further. For a closer fit, try more units or restarts.",
    "time_limit": "The time ran out. Raise time_limit to train longer.",
    "max_fun": "Every loss evaluation was used. Raise max_fun to train longer.",
    "callback": "The callback asked to stop.",
    "interrupted": "Training was interrupted, and the best weights so far were kept.",
}


@dataclass
class History:
    """One entry per epoch in each curve.

    `loss_curve` is what was minimised, penalty included (`br` leaves out its own, which moves).
    `error_curve` is the squared error that `goal` is judged on. `validation_curve` is the loss on the
    validation rows, on the scale of `loss_curve`. `restart_losses` has each start's result.
    """

    solver: str
    loss_curve: list[float] = field(default_factory=list)
    error_curve: list[float] = field(default_factory=list)
    validation_curve: list[float] = field(default_factory=list)
    validation_epochs: list[int] = field(default_factory=list)  # set only if some epochs were not validated
    stop_reason: str = ""
    best_iter: int = 0  # the epoch whose weights were kept
    seconds: float = 0.0
    effective_parameters: float | None = None
    restart_losses: list[float] = field(default_factory=list)

    @property
    def n_iter(self) -> int:
        return len(self.loss_curve)

    @property
    def message(self) -> str:
        """Why training stopped, in plain words."""
        return STOP_REASONS[self.stop_reason]

    def followed_by(self, later: "History") -> "History":
        """The two runs as one."""
        curves = {
            name: getattr(self, name) + getattr(later, name)
            for name in ("loss_curve", "error_curve", "validation_curve")
        }
        return replace(later, **curves, best_iter=self.n_iter + later.best_iter, seconds=self.seconds + later.seconds)

    def __repr__(self) -> str:
        loss = f"{self.loss_curve[-1]:.6g}" if self.loss_curve else None
        return f"History(solver={self.solver!r}, n_iter={self.n_iter}, loss={loss}, stop_reason={self.stop_reason!r})"
