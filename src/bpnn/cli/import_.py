"""bpnn import"""

from pathlib import Path
from typing import Annotated

import typer

from bpnn.cli.common import check_outputs
from bpnn.cli.display import note
from bpnn.cli.results import model_text
from bpnn.model import import_matlab


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A .mat file of the network's parts.")],
    inputs: Annotated[
        str | None, typer.Option(help="The inputs' names, as in a,b,c. Default: x1, x2, ..., matched by position.")
    ] = None,
    targets: Annotated[str | None, typer.Option(help="The targets' names.")] = None,
    out: Annotated[Path | None, typer.Option(help="Default: FILE's name with .bpnn, in this folder.")] = None,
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
    out = out or Path(f"{file.stem}.bpnn")
    check_outputs([out], [file])
    model = import_matlab(file, inputs.split(",") if inputs else None, targets.split(",") if targets else None)
    model.save(out)
    print(model_text(model), end="", flush=True)
    note([f"Saved {out}."])
