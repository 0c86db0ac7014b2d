"""LaTeX's syntax: plain text, formulas and tables in it, and the document around them."""

import re
from collections.abc import Sequence

SYMBOLS = {
    "∂": r"\partial ",
    "Σ": r"\sum ",
    "×": r"\times ",
    "·": r"\cdot ",
    "−": "-",
    "′": "'",
    "→": r"\to ",
}
SPECIALS = {
    **{letter: "\\" + letter for letter in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    # At the start of a table's row, these would be read as options of the \\ before them.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\n": " ",
    "\r": " ",
}
# Neither pdfLaTeX's text fonts nor XeLaTeX's have Greek, but their maths fonts do.
GREEK = {
    letter: "\\" + name + " "
    for letters, names in (
        ("αβγδεζηθικλμ", "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu"),
        ("νξπρςστυφχψω", "nu xi pi rho varsigma sigma tau upsilon varphi chi psi omega"),
        ("ΓΔΘΛΞΠΣΥΦΨΩ", "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"),
    )
    for letter, name in zip(letters, names.split(), strict=True)
}
LIKE_LATIN = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
_IN_MATHS = str.maketrans(GREEK | SYMBOLS)
_IN_TEXT = str.maketrans(
    {letter: f"${command}$" for letter, command in (SYMBOLS | GREEK).items()} | LIKE_LATIN | SPECIALS
)

FIRST_CJK = 0x2E80


def escaped(text: str) -> str:
    """Any text, so that it prints as it reads."""
    return text.translate(_IN_TEXT)


def heading(text: str) -> str:
    """A section's title, without a number."""
    return r"\subsection*{" + escaped(text) + "}"


def equations(lines: list[str]) -> str:
    """Formulas in plain letters, lined up at their first equals signs."""
    body = " \\\\\n".join(_with_alignment_mark(_maths(line)) for line in lines)
    return "\n".join([r"\begin{align*}", body, r"\end{align*}"])


def _with_alignment_mark(line: str) -> str:
    if "=" in line:
        return line.replace("=", "&=", 1)
    return "&" + line


def _maths(text: str) -> str:
    text = re.sub(r"_(\w+)", r"_{\1}", text)  # out_h1: all of h1 is the subscript
    text = re.sub(r"(?<![{\w])([a-z])(\d+)\b", r"\1_{\2}", text)  # w5: the number is one
    text = re.sub(r"(?<=\d)e([-+])0*(\d+)", r"\\cdot 10^{\1\2}", text)  # 1e-05
    text = text.replace("^{+", "^{")
    text = re.sub(r"(?<![\\a-z])([a-z]{3,})", r"\\mathrm{\1}", text)  # a word is not a product of letters
    return text.translate(_IN_MATHS)


def table(rows: Sequence[Sequence[str]], left: int) -> str:
    """Of cells in LaTeX. It may run over pages, each headed by the first row. The first `left` columns align left."""
    alignments = "l" * left + "r" * (len(rows[0]) - left)
    header, *body = [" & ".join(row) + r" \\" for row in rows]
    begin = r"\begin{longtable}{" + alignments + "}"
    return "\n".join([begin, r"\hline", header, r"\hline\endhead", *body, r"\hline", r"\end{longtable}"])


def document(body: str) -> str:
    """The body, with all that it needs to compile."""
    lines = [
        r"\documentclass{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{amsmath,longtable,iftex}",
        *_unicode_preamble(body),
        r"\allowdisplaybreaks",
        r"\begin{document}",
        "",
        body,
        "",
        r"\end{document}",
    ]
    return "\n".join(lines) + "\n"


def _unicode_preamble(body: str) -> list[str]:
    """Fonts for XeLaTeX, and stand-ins so that pdfLaTeX at least finishes."""
    codes = sorted({ord(letter) for letter in body if not letter.isascii()})
    if not codes:
        return []
    # LaTeX knows most Latin letters, and keeps each that it knows under the name u8:LETTER.
    stand_ins = [
        rf"\@ifundefined{{u8:\detokenize{{{chr(code)}}}}}{{\DeclareUnicodeCharacter{{{code:04X}}}{{[U+{code:04X}]}}}}{{}}"
        for code in codes
    ]
    fonts = r"\usepackage{ctex}" if max(codes) >= FIRST_CJK else r"\usepackage{fontspec}"
    return [
        "% For letters beyond Latin and Greek, compile with XeLaTeX. pdfLaTeX prints their code points.",
        r"\ifPDFTeX",
        r"\usepackage[T1]{fontenc}",
        r"\makeatletter",
        *stand_ins,
        r"\makeatother",
        r"\else",
        fonts,
        r"\fi",
    ]
