"""The modes that a program has switched on in its terminal, to undo and to restore them."""

import re

_SWITCH = re.compile(rb"\x1b\[(?:\?([\d;]+)([hl])|([<>])(\d*)u)")
_MOVES_CURSOR = re.compile(rb"\x1b\[(?:\d*[AF]|[\d;]*H)")
_CURSOR_SHOWN, _WRAPS = b"25", b"7"
_FULL_SCREEN = (b"47", b"1047", b"1049")
_USUALLY_ON = (_CURSOR_SHOWN, _WRAPS)
_LONGEST_SWITCH = 40


class TerminalModes:
    """Such as the full screen, a hidden cursor, and reports of the mouse."""

    def __init__(self) -> None:
        self._changed: dict[bytes, bool] = {}
        self._key_protocols: list[bytes] = []
        """The stack of kitty's keyboard protocol."""
        self._unfinished = b""
        self.is_drawn = False
        """The program has moved the cursor, so others' lines would spoil what it shows."""

    def follow(self, output: bytes) -> None:
        output, end = self._unfinished + output, 0
        self.is_drawn = self.is_drawn or bool(_MOVES_CURSOR.search(output))
        for found in _SWITCH.finditer(output):
            end = found.end()
            if found[3] == b">":
                self._key_protocols.append(found[4])
            elif found[3]:
                del self._key_protocols[-1:]
            for mode in found[1].split(b";") if found[1] else ():
                self._changed.pop(mode, None)
                if (found[2] == b"h") != (mode in _USUALLY_ON):
                    self._changed[mode] = found[2] == b"h"
        self._unfinished = output[max(end, len(output) - _LONGEST_SWITCH) :]

    @property
    def is_full_screen(self) -> bool:
        return any(mode in self._changed for mode in _FULL_SCREEN)

    def undoing(self) -> bytes:
        switches = (_switch(mode, not is_on) for mode, is_on in reversed(self._changed.items()))
        return (
            b"\x1b[<u" * len(self._key_protocols) + b"".join(switches) + b"\x1b[m" * self.is_drawn
        )

    def restoring(self) -> bytes:
        switches = (_switch(mode, is_on) for mode, is_on in self._changed.items())
        return b"".join([*switches, *(b"\x1b[>%su" % each for each in self._key_protocols)])


def _switch(mode: bytes, is_on: bool) -> bytes:
    return b"\x1b[?%s%s" % (mode, b"h" if is_on else b"l")
