"""bpnn score"""

from bpnn.cli.options import Given, ModelFile, TableFile, with_options
from bpnn.cli.output import Outputs, note, with_outputs
from bpnn.data.tables.hints import FILE_OPTIONS
from bpnn.data.tables.reading import make_hints, read
from bpnn.model import Model
from bpnn.model_report.report import charts_of_rows, evidence_of_rows
from bpnn.names import LANGUAGES
from bpnn.report.charts import Chart


@with_options(reading=FILE_OPTIONS)
@with_outputs
def command(model: ModelFile, file: TableFile, *, outputs: Outputs, reading: Given) -> None:
    """FILE holds the model's inputs and their true targets. Columns are matched by name."""
    outputs.check(model, file)
    fitted = outputs.load_any(model)
    if not isinstance(fitted, Model):
        outputs.deliver(fitted.score(read(file, fitted.hints(make_hints(reading)))))
        return
    table = fitted.read_samples(file, make_hints(reading))
    note(table.notes, outputs.lang)

    def charts() -> list[Chart]:
        return charts_of_rows(evidence_of_rows(fitted, table.frame, None, file.name), LANGUAGES[outputs.lang])

    outputs.deliver(fitted.score(table), more=charts)
