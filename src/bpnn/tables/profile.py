"""What the body of a table looks like, and how well any one row fits it."""

from collections import Counter
from dataclasses import dataclass

from bpnn.names import loosely
from bpnn.tables.cells import kind_of
from bpnn.tables.header import Cells

VALUES = ("number", "date", "time")


@dataclass
class Look:
    """How well a row fits the columns that hold numbers, dates or times."""

    cells: Cells
    filled: int
    fits: int
    misfits: int

    @property
    def first(self) -> tuple[int, str]:
        return next(
            ((index, loosely(cell).rstrip(":：")) for index, cell in enumerate(self.cells) if cell and cell.strip()),
            (0, ""),
        )


class Profile:
    """What the body of the table looks like."""

    def __init__(self, body: list[Cells]) -> None:
        self.kinds: list[str | None] = []
        for column in zip(*body, strict=True):
            counts = Counter(kind for kind in map(kind_of, column) if kind not in ("empty", "gap"))
            self.kinds.append(max(counts, key=lambda kind: (counts[kind], kind in VALUES), default=None))
        looks = [self.look(row) for row in body]
        self.filled = sorted(look.filled for look in looks)[len(looks) * 2 // 3]
        self.fits = sorted(look.fits for look in looks)[len(looks) // 2]

    def look(self, row: Cells) -> Look:
        kinds = [kind_of(cell) for cell in row]
        judged = [
            kind == usual
            for kind, usual in zip(kinds, self.kinds, strict=True)
            if usual in VALUES and kind not in ("empty", "gap")
        ]
        return Look(row, len(kinds) - kinds.count("empty"), sum(judged), len(judged) - sum(judged))

    def is_wide(self, look: Look) -> bool:
        return 2 * look.filled > self.filled or (look.filled > 1 and 2 * look.filled == self.filled)

    def is_remark(self, look: Look) -> bool:
        """A title, a note or a row of headings."""
        if not look.filled or look.misfits > look.fits:
            return look.misfits > 1 or look.filled == look.misfits < max(2, self.filled)
        return look.filled == 1 and self.filled > 2 and self.fits > 0 and kind_of(look.first[1]) == "word"
