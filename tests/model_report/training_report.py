"""The page that `bpnn train` writes, as a value."""

from bpnn.data.tables.reading import as_table
from bpnn.engine.control import Control
from bpnn.fitting.request import Request
from bpnn.training import train_table


def training_report(table, target=None, **options):
    request = Request.of(target, hidden=3, max_iter=40, **options)
    return train_table(as_table(table, request.hints), request, Control()).report()
