"""bpnn train"""

import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from bpnn.cli.main import INTERRUPTED
from bpnn.cli.options import (
    Cluster,
    Given,
    Json,
    Lang,
    Seed,
    TableFile,
    Targets,
    executor_at,
    typed,
    with_options,
)
from bpnn.cli.output import (
    AnyModel,
    Figures,
    check_figures,
    check_outputs,
    check_table_ending,
    free_name,
    is_parquet_folder,
    model_name,
    note,
    page_job,
    page_name,
    print_json,
    progress_bar,
    stem_of,
    table_of,
    write_figures,
)
from bpnn.data.tables.reading import read
from bpnn.data.tables.table import Table
from bpnn.data.tables.writing import FORMATS, write_table
from bpnn.engine.control import Control, Stopped
from bpnn.errors import BpnnError
from bpnn.files import command_line, require_writable_folder
from bpnn.fitting.request import FIT_OPTIONS, Request
from bpnn.identification import identify
from bpnn.messages import Message
from bpnn.model import load
from bpnn.model_report.answer import MOST_NOTES, answer, next_steps, notes_on_table
from bpnn.model_report.summary import ModelSummary, details
from bpnn.names import LANGUAGES
from bpnn.options import without
from bpnn.report.formats import as_text
from bpnn.report.page import Page
from bpnn.training import Outcome, train_table

NOT_FOR_MODELS = (*FORMATS, "xls", "txt", "html")  # endings which show that --out was misunderstood


@with_options(options=without(FIT_OPTIONS, "random_state"))
def command(
    file: TableFile,
    target: Targets = None,
    out: Annotated[
        Path | None, typer.Option(help="The model file. Default: FILE's name with .bpnn, in this folder.")
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(help="Also write each row's split, truth and prediction to this table.")
    ] = None,
    report: Annotated[bool, typer.Option(help="Write an HTML report beside the model.")] = True,
    figures: Figures = None,
    lang: Lang = "en",
    seed: Seed = 0,
    cluster: Cluster = None,
    as_json: Json = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="Also print the networks and every score.")] = False,
    *,
    options: Given,
) -> None:
    """With no options it predicts the last column and chooses everything else itself."""
    say = LANGUAGES[lang]
    request = Request.of(target, random_state=seed, **options)
    request = replace(request, file=file.name, command=shlex.join(["bpnn", *sys.argv[1:]]))
    usual_name = out or Path(f"{stem_of(file)}.bpnn")
    _check_outputs(file, request, out, predictions)
    if not out:
        require_writable_folder(usual_name)
    check_figures(figures, [out, predictions])

    if request.dynamic:
        if idle := typed(cluster=cluster, predictions=predictions):
            raise BpnnError(Message("dynamic.idle_options", options=idle))
        _train_dynamic(file, request, out, usual_name, report, figures, lang, as_json)
        return
    table = None if is_parquet_folder(file) else read(file, request.hints)
    with executor_at(cluster) as executor, progress_bar(say("cli.training")) as on_progress:
        control = Control(on_progress, executor)
        outcome = _train(table or file, request, control)
    model = outcome.model

    # Once Ctrl-C has been heard, nothing is replaced. Once writing has begun, it is finished.
    with control.hearing_ctrl_c():
        if not as_json:  # before a file can fail to be written
            print(as_text([*answer(outcome.evidence, say), *(details(model, say) if verbose else [])]), flush=True)
        if notes := notes_on_table(model, say, most=None if verbose else MOST_NOTES):
            print(as_text(notes), file=sys.stderr)
        page = None
        if not control.stopped:
            out = out or model_name(usual_name, model, file, lang)
            page = outcome.report(lang, saved_as=str(out)) if report or figures else None
        is_interrupted = control.stopped
        if is_interrupted or not out:
            out = free_name(usual_name.with_stem(f"{usual_name.stem}_interrupted"), lang)
            page = predictions = None
        page_file = _save(model, page if report else None, out, file, lang)
        if predictions:
            write_table(predictions, outcome.rows())
        if page:
            write_figures(page, figures, lang)

    if as_json:
        print_json(ModelSummary(model).to_dict(lang) | _files(out, page_file))
    if is_interrupted:
        note([Message("cli.saved_interrupted", path=str(out))], lang)
        raise typer.Exit(INTERRUPTED)
    note([_saved(out, page_file)], lang)
    print(as_text(next_steps(outcome.evidence, say, saved_as=str(out))), end="", file=sys.stderr)


def _train_dynamic(
    file: Path,
    request: Request,
    out: Path | None,
    usual_name: Path,
    report: bool,
    figures: Path | None,
    lang: str,
    as_json: bool,
) -> None:
    """Ctrl-C leaves nothing, since the fit is short and a part of it is of no use."""
    table = read(file, request.hints)
    with progress_bar(LANGUAGES[lang]("cli.training")) as on_progress:
        control = Control(on_progress)
        with control.hearing_ctrl_c():
            model = identify(table, request, control)
    if control.stopped:
        raise typer.Exit(INTERRUPTED)
    summary = model.summary()
    summary.made_by = request.command or ""
    if not as_json:
        print(summary.to_text(lang), end="", flush=True)
    note(summary.asides, lang)
    out = out or model_name(usual_name, model, file, lang)
    page = summary.page(lang) if report or figures else None
    page_file = _save(model, page if report else None, out, file, lang)
    if page:
        write_figures(page, figures, lang)
    if as_json:
        print_json(summary.to_dict(lang) | _files(out, page_file))
    note([_saved(out, page_file), Message("dynamic.next", model=command_line([str(out)]))], lang)


def _files(out: Path, page_file: Path | None) -> dict[str, object]:
    return {"model": str(out), "report": str(page_file) if page_file else None}


def _saved(out: Path, page_file: Path | None) -> Message:
    files = Message("cli.both", first=str(out), second=str(page_file)) if page_file else str(out)
    return Message("cli.saved_model", files=files)


def _check_outputs(file: Path, request: Request, out: Path | None, predictions: Path | None) -> None:
    """Before the work is done."""
    check_outputs([out, predictions], [file, request.test_table])
    if out and out.suffix[1:].lower() in NOT_FOR_MODELS:
        raise BpnnError(Message("cli.out_is_the_model"))
    check_table_ending(predictions)
    if predictions and file.is_dir():
        raise BpnnError(Message("folder.no_predictions"))


def _train(source: Table | Path, request: Request, control: Control) -> Outcome:
    """Ctrl-C stops the job, and lets it keep what it has."""
    with control.hearing_ctrl_c():
        if isinstance(source, Table):
            return train_table(source, request, control)
        from bpnn.cluster.folder import train_folder

        try:
            return train_folder(source, request, control)
        except Stopped:  # before there was a model
            raise typer.Exit(INTERRUPTED) from None


def _save(model: AnyModel, page: Page | None, out: Path, table: Path, lang: str) -> Path | None:
    """Returns the page's name. It takes the place of this job's report, or of that on the model which is replaced."""
    if page is None:
        model.save(out)
        return None
    wanted = out.with_suffix(".html")
    page.job = page_job("train", table, model.targets, wanted)
    page_file = page_name(wanted, [page.job, *_job_behind(out, wanted)], lang)
    model.save(out)
    page.save(page_file)
    return page_file


def _job_behind(model_file: Path, page_file: Path) -> list[str]:
    """That of the report on an earlier model, if there is one."""
    try:
        earlier = load(model_file)
    except BpnnError:
        return []
    return [page_job("train", table_of(earlier), earlier.targets, page_file)]
