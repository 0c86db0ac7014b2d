"""Blocks as terminal text, Markdown and LaTeX. Pictures and charts are left to the page."""

from collections.abc import Callable, Iterable

from bpnn.report import latex
from bpnn.report.blocks import Block, Code, Formula, Heading, Items, Paragraph, Tabular
from bpnn.report.text import columns, figure


def as_text(blocks: Iterable[Block]) -> str:
    """For a terminal."""
    text = ""
    for block in blocks:
        if (part := _text(block)) is not None:
            continues = isinstance(block, Items) and text.endswith((":\n", "：\n"))  # under the line that announces it
            text += f"{part}\n" if continues or not text else f"\n{part}\n"
    return text or "\n"


def as_markdown(blocks: Iterable[Block]) -> str:
    """With tables in GitHub's dialect."""
    return _joined(blocks, _markdown) + "\n"


def as_latex(blocks: Iterable[Block]) -> str:
    """A whole document. Letters beyond Latin need XeLaTeX, which it then asks for."""
    return latex.document(_joined(blocks, _latex))


def _joined(blocks: Iterable[Block], write: Callable[[Block], str | None]) -> str:
    """`write` gives None for a block that its format leaves out."""
    return "\n\n".join(part for part in map(write, blocks) if part is not None)


def _text(block: Block) -> str | None:
    match block:
        case Heading(text):
            return f"== {text} =="
        case Paragraph(text) | Code(text):
            return text
        case Items(lines) | Formula(lines):
            return "\n".join(f"  {line}" for line in lines)
        case Tabular(rows, left, digits):
            return columns(rows, left, digits)
    return None


def _markdown(block: Block) -> str | None:
    match block:
        case Heading(text):
            return f"### {text}"
        case Paragraph(text):
            return text
        case Formula(lines):
            return "\n".join(["```text", *lines, "```"])
        case Tabular():
            header, *body = _cells(block)
            rule = ["---" if index < block.left else "--:" for index in range(len(header))]
            return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *body])
    return None


def _latex(block: Block) -> str | None:
    match block:
        case Heading(text):
            return latex.heading(text)
        case Paragraph(text):
            return latex.escaped(text)
        case Formula(lines):
            return latex.equations(lines)
        case Tabular():
            return latex.table([list(map(latex.escaped, row)) for row in _cells(block)], block.left)
    return None


def _cells(table: Tabular) -> list[list[str]]:
    return [[figure(value, table.digits) for value in row] for row in table.rows]
