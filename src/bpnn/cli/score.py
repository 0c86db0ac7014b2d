"""bpnn score"""

from bpnn.cli.options import READING, Given, Json, Lang, ModelFile, TableFile, with_options
from bpnn.cli.output import Figures, check_figures, note, print_json, write_figures
from bpnn.data.tables.reading import make_hints
from bpnn.model import load


@with_options(reading=("Reading the file", READING))
def command(
    model: ModelFile,
    file: TableFile,
    figures: Figures = None,
    lang: Lang = "en",
    as_json: Json = False,
    *,
    reading: Given,
) -> None:
    """FILE holds the model's inputs and their true targets. Columns are matched by name."""
    check_figures(figures)
    fitted = load(model)
    table = fitted.read_samples(file, make_hints(reading))
    checkup = fitted.score(table)
    note(table.notes, lang)
    if as_json:
        print_json(checkup.to_dict(lang))
    else:
        print(checkup.to_text(lang), flush=True)
    if figures:
        write_figures(fitted.report(table, lang=lang), figures, lang)
