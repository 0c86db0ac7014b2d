"""Back-propagation networks for tables. Names load on first use, so the command line starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bpnn.forks import watch_forks

__version__ = "0.3.0"

watch_forks()

_HOMES = {
    "BPClassifier": "estimators.estimators",
    "BPRegressor": "estimators.estimators",
    "BpnnError": "errors",
    "BpnnWarning": "errors",
    "DivergenceError": "errors",
    "DynamicModel": "dynamic_model",
    "History": "engine.history",
    "Model": "model",
    "Network": "engine.network",
    "compare": "studies.compare.compare",
    "trace": "studies.trace.trace",
    "forecast": "studies.forecast.forecast",
    "fit": "training",
    "import_matlab": "model",
    "load": "model",
    "read_table": "data.tables.reading",
    "train": "engine.train",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from bpnn.data.tables.reading import read_table as read_table
    from bpnn.dynamic_model import DynamicModel as DynamicModel
    from bpnn.engine.history import History as History
    from bpnn.engine.network import Network as Network
    from bpnn.engine.train import train as train
    from bpnn.errors import BpnnError as BpnnError
    from bpnn.errors import BpnnWarning as BpnnWarning
    from bpnn.errors import DivergenceError as DivergenceError
    from bpnn.estimators.estimators import BPClassifier as BPClassifier
    from bpnn.estimators.estimators import BPRegressor as BPRegressor
    from bpnn.model import Model as Model
    from bpnn.model import import_matlab as import_matlab
    from bpnn.model import load as load
    from bpnn.studies.compare.compare import compare as compare
    from bpnn.studies.forecast.forecast import forecast as forecast
    from bpnn.studies.trace.trace import trace as trace
    from bpnn.training import fit as fit


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bpnn' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"bpnn.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
