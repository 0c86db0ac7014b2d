"""bpnn import"""

from pathlib import Path
from typing import Annotated

import typer

from bpnn.cli.options import Json, Lang
from bpnn.cli.output import check_outputs, model_name, note, print_json
from bpnn.messages import Message
from bpnn.model import import_matlab
from bpnn.model_report.summary import ModelSummary, details
from bpnn.names import LANGUAGES
from bpnn.report.formats import as_text


def _names(text: str | None) -> list[str] | None:
    return text.split(",") if text else None


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A .mat file of the network's parts.")],
    inputs: Annotated[
        str | None, typer.Option(help="The inputs' names, as in a,b,c. Default: x1, x2, ..., matched by position.")
    ] = None,
    targets: Annotated[str | None, typer.Option(help="The targets' names.")] = None,
    out: Annotated[Path | None, typer.Option(help="Default: FILE's name with .bpnn, in this folder.")] = None,
    lang: Lang = "en",
    as_json: Json = False,
) -> None:
    """In MATLAB, save the network `net` like this:

    \b
    each = @(parts, f) cellfun(f, parts, 'UniformOutput', false);
    s.IW = net.IW;  s.LW = net.LW;  s.b = net.b;
    s.transferFcn = each(net.layers, @(l) l.transferFcn);
    s.netInputFcn = each(net.layers, @(l) l.netInputFcn);
    s.weightFcn = net.inputWeights{1}.weightFcn;
    s.delays = net.numInputDelays + net.numLayerDelays;
    s.inputFcns = net.inputs{1}.processFcns;
    s.inputSettings = each(net.inputs{1}.processSettings, @struct);
    s.outputFcns = net.outputs{end}.processFcns;
    s.outputSettings = each(net.outputs{end}.processSettings, @struct);
    save('-v7', 'net.mat', '-struct', 's');
    """
    check_outputs([out], [file])
    model = import_matlab(file, _names(inputs), _names(targets))
    out = out or model_name(Path(f"{file.stem}.bpnn"), model, file, lang)
    model.save(out)
    if as_json:
        print_json(ModelSummary(model).to_dict(lang) | {"model": str(out)})
    else:
        print(as_text(details(model, LANGUAGES[lang])), end="", flush=True)
    note([Message("cli.saved", path=str(out))], lang)
