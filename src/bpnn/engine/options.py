"""The options of one training run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bpnn.engine.kernels.losses import LOSSES
from bpnn.options import (
    AT_LEAST_ONE,
    NOT_NEGATIVE,
    POSITIVE,
    SHARE,
    NumberRange,
    Section,
    check_options,
    declared,
    documenting,
    given_options,
)

TRAINING = Section("One network's training")
STOPPING = Section("When one network stops")
MINI_BATCHES = Section("The mini-batch solvers gd, momentum, sgd, adam and muon")
SINGLE_SOLVERS = Section("Single solvers and losses")
SEARCH = Section("The search that init ga or pso begins with")


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to train one network."""

    solver: str = TRAINING.option(
        "adam",
        "gd (gradient descent), momentum, sgd (momentum with scikit-learn's defaults), gdx (momentum with an adaptive "
        "rate), adam, muon (orthogonalised momentum), rprop, scg (scaled conjugate gradient), lbfgs, lm "
        "(Levenberg-Marquardt), br (Bayesian regularisation), auto, or a MATLAB name such as trainlm.",
        widget="menu",
    )
    loss: str = TRAINING.option("squared", f"{', '.join(LOSSES)}. hybrid is squared and entropy added.")
    reduction: str = TRAINING.option("mean", "Whether the loss is the rows' mean or sum.", choices=("mean", "sum"))
    alpha: float = TRAINING.option(
        0.0, "The L2 penalty: adds ½ alpha Σ w² to a batch's summed loss. Biases are spared.", NOT_NEGATIVE
    )
    n_restarts: int = TRAINING.option(1, "Train from this many starts, and keep the best.", AT_LEAST_ONE)
    random_state: int = TRAINING.option(0, "The seed of shuffling, dropout and restarts.", NumberRange(0, 2**63))
    n_jobs: int | None = TRAINING.option(
        None, "The most threads to use; by default every core. It changes no bit of the result.", NumberRange(-math.inf)
    )

    max_iter: int = STOPPING.option(1000, "The most epochs.", AT_LEAST_ONE)
    goal: float = STOPPING.option(
        0.0,
        "Stop at this squared error, ½ Σ over the network's outputs, whichever loss is used. 0 is never.",
        NOT_NEGATIVE,
    )
    tol: float = STOPPING.option(
        0.0,
        "The least fall that counts as progress: of the validation loss if there is one, or else of the training loss, "
        "which 0 leaves unwatched.",
        NOT_NEGATIVE,
    )
    patience: int = STOPPING.option(6, "Stop after this many epochs without progress.", AT_LEAST_ONE)
    min_grad: float | None = STOPPING.option(
        None,
        "Stop when the gradient is shorter than this. Not for the mini-batch solvers. By default 0, or under MATLAB's "
        "names MATLAB's value, if there is no goal.",
        NOT_NEGATIVE,
    )
    time_limit: float | None = STOPPING.option(None, "Stop after this many seconds.", POSITIVE)

    learning_rate: float | None = MINI_BATCHES.option(
        None, "The rate η: by default 0.01, or 0.001 for adam and sgd. It is also the first rate of gdx.", POSITIVE
    )
    schedule: str = MINI_BATCHES.option(
        "constant",
        "How the rate changes: constant; invscaling, as a power of the rows seen; adaptive, divided by 5 whenever "
        "patience runs out; or cosine, which after a short warm-up falls to zero at the last epoch.",
        choices=("constant", "invscaling", "adaptive", "cosine"),
    )
    power_t: float = MINI_BATCHES.option(0.5, "The power of invscaling.", NOT_NEGATIVE)
    batch_size: int | None = MINI_BATCHES.option(None, "Rows to a step. 1 is online learning.", AT_LEAST_ONE)
    shuffle: bool = MINI_BATCHES.option(True, "Whether each epoch takes the rows in a new order.")
    weight_decay: float = MINI_BATCHES.option(
        0.0, "Shrinks the weights at each step, apart from the gradient, as in AdamW.", NOT_NEGATIVE
    )
    dropout: float = MINI_BATCHES.option(0.0, "The share of hidden units that are silenced for each row.", SHARE)
    update_biases: bool = MINI_BATCHES.option(True, "Whether the biases learn too. Some textbooks hold them.")

    momentum: float = SINGLE_SOLVERS.option(
        0.9,
        "The share of the last step that momentum, sgd and gdx carry on.",
        NumberRange(0, math.nextafter(1, 2)),  # scikit-learn allows 1 itself
    )
    nesterov: bool | None = SINGLE_SOLVERS.option(
        None, "Whether momentum and sgd use Nesterov's form. By default only sgd does."
    )
    beta_1: float = SINGLE_SOLVERS.option(0.9, "How slowly adam forgets the gradient.", SHARE)
    beta_2: float = SINGLE_SOLVERS.option(0.999, "How slowly adam forgets the squared gradient.", SHARE)
    epsilon: float = SINGLE_SOLVERS.option(1e-8, "Keeps adam from dividing by zero.", POSITIVE)
    mu: float | None = SINGLE_SOLVERS.option(
        None, "The first damping: by default 0.001 for lm, 0.005 for br.", POSITIVE
    )
    max_fun: int | None = SINGLE_SOLVERS.option(None, "The most evaluations of the loss by lbfgs.", AT_LEAST_ONE)
    entropy_weight: float = SINGLE_SOLVERS.option(1.0, "What the entropy counts for in the hybrid loss.", NOT_NEGATIVE)
    huber_delta: float = SINGLE_SOLVERS.option(
        1.0, "The residual beyond which the huber loss is straight, on the network's own scale.", POSITIVE
    )
    quantile: float = SINGLE_SOLVERS.option(
        0.5, "The one that the quantile loss aims at.", NumberRange(0, 1, above=True)
    )

    population: int = SEARCH.option(30, "How many sets of weights are tried in each generation.", NumberRange(2))
    generations: int = SEARCH.option(50, "How many of those there are. The first is drawn at random.", AT_LEAST_ONE)

    def __post_init__(self) -> None:
        check_options(self)
        object.__setattr__(self, "loss", LOSSES.resolve(self.loss))

    @property
    def loss_parameter(self) -> float:
        """The value of whichever option the loss takes, such as `huber_delta`; 0 if it takes none."""
        name = LOSSES[self.loss].option
        return float(getattr(self, name)) if name else 0.0


TRAINING_OPTIONS = declared(Options)
documenting(TRAINING_OPTIONS)(Options)
DEFAULTS = {name: option.default for name, option in TRAINING_OPTIONS.items()}


def make_options(keywords: Mapping[str, Any]) -> Options:
    return Options(**given_options(keywords, TRAINING_OPTIONS))
