"""One network that learns from the ensemble, where the rows are too few to settle its weights.

The ensemble knows what lies between the rows of a designed experiment. The network is shown that.
"""

from dataclasses import replace

import numpy as np

from bpnn.data.dataset import Dataset
from bpnn.data.frame import dense
from bpnn.engine.network.network import Network
from bpnn.engine.training.control import Control
from bpnn.engine.training.history import History
from bpnn.engine.training.options import Options
from bpnn.engine.training.samples import Samples
from bpnn.engine.training.train import train_samples
from bpnn.fitting.ensemble.fit import fit_ensemble
from bpnn.fitting.result import Fit
from bpnn.fitting.settings import Settings
from bpnn.fitting.single.made_up_rows import rows_between
from bpnn.fitting.single.start import start_network

SHOWN_ROWS = 400
EPOCHS = 150


def needs_a_teacher(data: Dataset, settings: Settings) -> bool:
    """Only if the user left the training to us."""
    stops_early = settings.early_stopping or settings.validation_fraction
    is_left_to_us = not (settings.training or stops_early or settings.output_activation or settings.scale is False)
    if not is_left_to_us or settings.hidden is None or not np.size(settings.hidden):
        return False
    return data.is_design


def fit_by_imitation(data: Dataset, settings: Settings, control: Control) -> Fit:
    teacher = fit_ensemble(data, settings, control).predictor
    start = start_network(data, settings)
    real = dense(start.raw)
    made_up = rows_between(start.schema, real, SHOWN_ROWS, np.random.default_rng(settings.random_state))
    raw = np.vstack([real, made_up])
    samples = Samples.checked(start.net, start.features(raw), teacher.outputs(raw))
    history = train_to_imitate(start.net, samples, replace(start.options, max_iter=EPOCHS), control)
    return Fit(replace(start.predictor(history), targets=teacher.targets, intervals=teacher.intervals), data)


def train_to_imitate(net: Network, answered: Samples, options: Options, control: Control) -> History:
    """A teacher's answers have no noise to overfit, so every epoch is meant to run."""
    history = train_samples(net, answered, None, options, control)
    return replace(history, stop_reason="imitated") if history.stop_reason == "max_iter" else history
