"""The lines that a program leaves on a terminal, without its colours and its redrawing."""

import re

_PIECE = re.compile(
    r"\x1b\[(?P<numbers>[0-?]*)[ -/]*(?P<action>[@-~])"
    r"|\x1b[\]P_^X][^\x07\x1b]*(?:\x07|\x1b\\)"
    r"|(?P<unfinished>\x1b(?:\[[0-?]*[ -/]*|[\]P_^X][^\x07\x1b]{0,4096}\x1b?|[ -/]*)\Z)"
    r"|\x1b[ -/]*[0-~]"
    r"|(?P<text>[^\x00-\x08\x0a-\x1f\x7f]+)"
    r"|(?P<control>.)",
    re.DOTALL,
)
_FURTHEST_MOVE = 1000


class TerminalText:
    """Follows the cursor over the lines that have not been taken yet."""

    def __init__(self) -> None:
        self._lines = [""]
        self._row = self._column = 0
        self._unfinished = ""

    def feed(self, output: str) -> None:
        output, self._unfinished = self._unfinished + output, ""
        for piece in _PIECE.finditer(output):
            if piece["text"]:
                self._write(piece["text"])
            elif piece["control"]:
                self._control(piece["control"])
            elif piece["action"]:
                self._act(piece["action"], piece["numbers"])
            elif piece["unfinished"]:
                self._unfinished = piece["unfinished"][:5000]

    @property
    def size(self) -> int:
        """Roughly how much is waiting to be taken."""
        return len(self._lines) * 80 + self._column

    def take(self, *, whole: bool = False) -> str:
        """The lines above the cursor, or with `whole` all that is there."""
        taken, rest = self._lines[: self._row], self._lines[self._row :]
        if whole:
            taken += [line for line in rest if line.strip()]
            rest, self._column = [""], 0
        self._lines, self._row = rest, 0
        return "".join(line.rstrip() + "\n" for line in taken)

    def _write(self, text: str) -> None:
        line, end = self._lines[self._row].ljust(self._column), self._column + len(text)
        self._lines[self._row] = line[: self._column] + text + line[end:]
        self._column = end

    def _control(self, character: str) -> None:
        if character == "\n":
            self._move(rows=1)
        elif character == "\r":
            self._column = 0
        elif character == "\b":
            self._move(columns=-1)

    def _move(self, rows: int = 0, columns: int = 0) -> None:
        self._row, self._column = max(0, self._row + rows), max(0, self._column + columns)
        self._lines += [""] * (self._row + 1 - len(self._lines))

    def _act(self, action: str, numbers: str) -> None:
        number = min(int(numbers[:9]), _FURTHEST_MOVE) if numbers.isdigit() else 0
        count = number or 1
        match action:
            case "A" | "B":
                self._move(rows=-count if action == "A" else count)
            case "C" | "D":
                self._move(columns=-count if action == "D" else count)
            case "G":
                self._column = count - 1
            case "H" | "f":  # To a place on a screen whose top is unknown: begin a new line.
                self._move(rows=bool(self._lines[self._row]), columns=-self._column)
            case "K":
                self._lines[self._row] = "" if number else self._lines[self._row][: self._column]
            case "J" if not number:
                self._lines[self._row :] = [self._lines[self._row][: self._column]]
