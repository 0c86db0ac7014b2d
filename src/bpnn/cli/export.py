"""bpnn export"""

import re
from pathlib import Path
from typing import Annotated
from zipfile import BadZipFile, ZipFile

import typer

from bpnn.cli.options import Json, Lang, ModelFile
from bpnn.cli.output import check_outputs, free_name, note, print_json, protect_training_table
from bpnn.errors import BpnnError
from bpnn.export import FORMATS
from bpnn.export.source_code import usual_stem
from bpnn.files import read_file
from bpnn.messages import Message
from bpnn.model import load

# How exports begin: in source code, and in ONNX's field for the producer.
EXPORT_MARK = re.compile(rb"A model exported by bpnn|\x12\x04bpnn")
LATEX_MARK = re.compile(rb"\\allowdisplaybreaks\s+\\begin\{document\}\s+\\subsection\*\{The model\}")
WORKBOOK_MARK = re.compile(rb'<sheet name="predict" .*<sheet name="1 ')  # each step has a numbered sheet


def command(
    model: ModelFile,
    to: Annotated[
        str | None, typer.Option(metavar="FORMAT", help=f"{', '.join(FORMATS)}. Default: by --out's ending.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Default: the model's name with the format's ending.")] = None,
    lang: Lang = "en",
    as_json: Json = False,
) -> None:
    """The result takes raw inputs, and answers in your own units or labels."""
    if out and not to:
        to = out.suffix.removeprefix(".")
    if not to:
        raise BpnnError(Message("cli.needs_format", formats=list(FORMATS)))
    check_outputs([out], [model])
    fitted = load(model)
    if out is None:  # a bare NAME.xlsx might be the very table that the model came from
        usual_name = Path(usual_stem(model.stem, FORMATS.resolve(to)) + FORMATS[to].suffix)
        out = free_name(usual_name, lang, _is_export)
    elif not (out.is_file() and _is_export(out)):
        protect_training_table(fitted, out)
    fitted.export(to, out)
    note([Message("cli.wrote", path=str(out))], lang)
    if as_json:
        print_json({"format": FORMATS.resolve(to), "path": str(out)})


def _is_export(path: Path) -> bool:
    """Whether bpnn wrote it, of this model or of an earlier one."""
    if path.suffix == ".tex":  # its preamble grows with each letter beyond Latin
        return bool(LATEX_MARK.search(read_file(path)))
    if path.suffix != ".xlsx":
        return bool(EXPORT_MARK.search(read_file(path, most=500)))
    try:
        with ZipFile(path) as book:
            return bool(WORKBOOK_MARK.search(book.read("xl/workbook.xml")))
    except (BadZipFile, KeyError):
        return False
