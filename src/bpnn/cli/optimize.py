"""bpnn optimize"""

import re
from typing import Annotated

import typer

from bpnn.cli.common import Json, ModelFile, Seed
from bpnn.cli.display import print_json
from bpnn.errors import BpnnError
from bpnn.model import load


def _pairs(given: list[str] | None, option: str, form: str, pattern: str = ".+") -> dict[str, str]:
    matches = [(item, re.fullmatch(f"(.+)=({pattern})", item)) for item in given or ()]
    if bad := [item for item, match in matches if not match]:
        raise BpnnError(f"--{option} is written as {form}, not {bad[0]!r}.")
    return {match[1].strip(): match[2].strip() for _, match in matches if match}


def command(
    model: ModelFile,
    maximize: Annotated[
        str | None, typer.Option(metavar="COL", help="A target, or a class whose probability to raise.")
    ] = None,
    minimize: Annotated[str | None, typer.Option(metavar="COL", help="Likewise.")] = None,
    reach: Annotated[list[str] | None, typer.Option(metavar="COL=VALUE", help="A value to come closest to.")] = None,
    bound: Annotated[
        list[str] | None,
        typer.Option(metavar="COL=LOW:HIGH", help="An input's range; either end may be left out. Repeatable."),
    ] = None,
    fix: Annotated[list[str] | None, typer.Option(metavar="COL=VALUE", help="An input to hold. Repeatable.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Inputs stay inside their measured ranges, unless --bound or --fix says otherwise."""
    aims = {
        name: float(text)
        for name, text in _pairs(reach, "reach", "COL=NUMBER", r" *[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?").items()
    }
    bounds = {
        name: [end or None for end in text.split(":")]
        for name, text in _pairs(bound, "bound", "COL=LOW:HIGH", "[^:]*:[^:]*").items()
    }
    result = load(model).optimize(
        maximize, minimize, aims, bounds=bounds, fixed=_pairs(fix, "fix", "COL=VALUE"), random_state=seed
    )
    if as_json:
        print_json(result.to_dict())
    else:
        print(result, end="")
