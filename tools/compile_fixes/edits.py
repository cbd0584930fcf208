"""Replacements in a text, by character offsets."""

from typing import Any, NamedTuple


class Edit(NamedTuple):
    start: int
    end: int
    text: str

    @staticmethod
    def from_json(edit: dict[str, Any], lines: list[str]) -> "Edit":
        start, end = (offset(lines, edit[f"{which}line"], edit[f"{which}column"] - 1) for which in ("", "end_"))
        return Edit(start, end, edit["text"])


def offset(lines: list[str], line: int, column: int) -> int:
    """Lines count from 1, and columns from 0."""
    return sum(len(earlier) + 1 for earlier in lines[: line - 1]) + column


def overlap(a: Edit, b: Edit) -> bool:
    return a.start <= b.end and b.start <= a.end


def applied(text: str, edits: list[Edit]) -> str:
    for edit in sorted(edits, reverse=True):
        text = text[: edit.start] + edit.text + text[edit.end :]
    return text
