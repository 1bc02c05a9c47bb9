"""Parses a Unity `.meta` file into a tree that keeps its lines, so that an edit leaves every other line as it was."""

import copy
import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ..errors import SettingsError

_LINES = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)")
_ENTRY = re.compile(r"(?P<indent>[ \t]*)(?P<dash>- +)?(?:(?P<key>\w+)[ \t]*:(?=\s))?[ \t]*(?P<value>[^\r\n]*)")
_PLAIN = re.compile(r"[\w(<./][ -~]*(?<![ :])", re.ASCII)
_COMMENT = re.compile(r"(^|\s+)#.*")
_BYTE_ORDER_MARK = "\ufeff"


@dataclass
class Entry:
    """A key with its value or its children. An item of a list has the key `-`."""

    key: str
    indent: float
    line_number: int = 0
    lines: list[str] = field(default_factory=list)
    """The key's line, and the lines on which its value continues."""
    after: list[str] = field(default_factory=list)
    """The blank lines and comments that follow it."""
    children: list["Entry"] = field(default_factory=list)

    def find(self, path: str) -> "Entry | None":
        """The entry at a path of keys, such as `meshes/globalScale`."""
        key, _, rest = path.partition("/")
        key = key.lower()
        for child in self.children:
            if child.key.lower() == key:
                return child.find(rest) if rest else child
        return None

    def text(self, path: str = "") -> str:
        """The value here or at `path`, without its quotes. Empty where there is none."""
        entry = self.find(path) if path else self
        if entry is None or not entry.lines:
            return ""
        return _unquoted(" ".join([_parts(entry.lines[0])["value"], *map(str.strip, entry.lines[1:])]).strip())

    def items(self, path: str) -> list["Entry"]:
        entry = self.find(path)
        return [child for child in entry.children if child.key == "-"] if entry else []

    def descendants(self) -> Iterator[tuple["Entry", "Entry"]]:
        """Every entry below this one, in the order of the file, as a pair of its parent and itself."""
        pending = [(self, child) for child in reversed(self.children)]
        while pending:
            parent, entry = pending.pop()
            yield parent, entry
            pending += ((entry, child) for child in reversed(entry.children))

    def as_text(self) -> str:
        """The entry's lines without their indentation, ready to be put into another file."""
        lines = (line.rstrip("\r\n").expandtabs(2) for line in self.all_lines() if line.strip())
        return textwrap.dedent("\n".join(lines))

    def copy(self) -> "Entry":
        children = [child.copy() for child in self.children]
        return Entry(self.key, self.indent, self.line_number, self.lines[:], self.after[:], children)

    def all_lines(self) -> Iterator[str]:
        yield from self.lines
        yield from self.after
        for child in self.children:
            yield from child.all_lines()


class MetaText:
    """A whole file, which `str` gives back as text. Raises SettingsError for a text that version control mangled."""

    def __init__(self, text: str, skips_lists: bool = False) -> None:
        """Lists of clips and bones are most of a large file. One that `skips_lists` is quick, but only for reading."""
        self._mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
        first_end = re.search(r"\r\n|\r|\n", text)
        self._newline = first_end[0] if first_end else "\n"
        self._ends_open = not text.endswith(("\r", "\n"))
        lines = _LINES.findall(text.removeprefix(_BYTE_ORDER_MARK) + self._newline * self._ends_open)
        self.root = _parsed(lines, skips_lists)

    def __str__(self) -> str:
        text = self._mark + "".join(self.root.all_lines())
        return text.removesuffix(self._newline) if self._ends_open else text

    def copy(self) -> "MetaText":
        """A copy to edit. This is much quicker than parsing the text again."""
        duplicate = copy.copy(self)
        duplicate.root = self.root.copy()
        return duplicate

    def set(self, parent: Entry, path: str, value: str | float) -> None:
        """Give a key a value that is already quoted. The key and its sections are added where they are missing."""
        entry, value = self._found_or_added(parent, path), str(value)
        if entry.text() != _unquoted(value):
            line = entry.lines[0]
            start = line[: _parts(line).start("value")].rstrip()
            entry.lines = [f"{start} {value}{line[_parts(line).end() :]}"]

    def set_items(self, parent: Entry, path: str, items: Iterable[Entry | str]) -> None:
        """Replace the items of a list. Each is an entry of this file, or a text without its indentation."""
        entry = self._found_or_added(parent, path)
        indent = int(entry.children[0].indent if entry.children else entry.indent)
        children = [item if isinstance(item, Entry) else self._entry(item, indent) for item in items]
        if bool(children) != bool(entry.children):
            start = entry.lines[0].partition(":")[0]
            entry.lines = [f"{start}:{'' if children else ' []'}{self._newline}"]
        entry.children = children

    def append(self, parent: Entry, path: str, item: str) -> Entry:
        self.set_items(parent, path, [*parent.items(path), item])
        return parent.items(path)[-1]

    def add_section(self, text: str) -> None:
        self.root.children.append(self._entry(text, 0))

    def _found_or_added(self, parent: Entry, path: str) -> Entry:
        for key in path.split("/"):
            if (child := parent.find(key)) is None:
                indent = parent.children[0].indent if parent.children else max(parent.indent + 2, 0)
                parent.children.append(child := self._entry(f"{key}:", int(indent)))
            parent = child
        return parent

    def _entry(self, text: str, indent: int) -> Entry:
        return _parsed([" " * indent + line + self._newline for line in text.splitlines()]).children[0]


def quoted(name: str) -> str:
    """A name with the quotes and escapes that Unity gives it."""
    if not (name.isascii() and name.isprintable()):
        return '"' + "".join(map(_escaped, name)) + '"'
    if not name or (_PLAIN.fullmatch(name) and not re.search(r": | #", name)):
        return name
    return "'" + name.replace("'", "''") + "'"


def _escaped(letter: str) -> str:
    if " " <= letter <= "~":
        return "\\" * (letter in '"\\') + letter
    code = ord(letter)
    if code < 0x100:
        return f"\\x{code:02X}"
    return f"\\u{code:04X}" if code < 0x10000 else f"\\U{code:08X}"


def _unquoted(value: str) -> str:
    if single := re.match(r"'((?:[^']|'')*)'", value):
        return single[1].replace("''", "'")
    if double := re.match(r'"((?:[^"\\]|\\.)*)"', value):
        return double[1].encode("latin-1", "backslashreplace").decode("unicode_escape", "replace")
    return _COMMENT.sub("", value)


def _parts(line: str) -> re.Match[str]:
    match = _ENTRY.match(line)
    assert match is not None
    return match


def _refuse_damage(line: str, number: int) -> None:
    if line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        raise SettingsError(f"line {number}: it has an unresolved merge conflict")
    if "\0" in line:
        raise SettingsError("it is binary or damaged")
    if line.startswith("version https://git-lfs"):
        raise SettingsError("it is a Git LFS pointer; run `git lfs pull`")


def _parsed(lines: list[str], skips_lists: bool = False) -> Entry:
    last = root = Entry("", -2)
    open_entries, last_has_value = [root], False
    # While a list is being skipped, this has the ways in which a line of that list can start.
    skipped: tuple[str, ...] = ()
    for number, line in enumerate(lines, start=1):
        if line.startswith(skipped) and "\0" not in line:
            continue
        _refuse_damage(line, number)
        blanks, dash, key, value = _parts(line).groups()
        skipped = (f"{blanks} ", f"{blanks}- ") if skips_lists and dash else ()
        indent = len(blanks.expandtabs(2))
        has_value = bool(_COMMENT.sub("", value) if "#" in value else value)
        if not (key or dash or has_value):
            last.after.append(line)
            continue
        if not (key or dash) or (last_has_value and indent > last.indent):
            last.lines, last.after = [*last.lines, *last.after, line], []
            continue
        # A list's dashes may stand in the column of its key, so they count as a little deeper.
        entries = [Entry("-", indent + 0.5, number)] if dash else []
        if key:
            entries.append(Entry(key, indent + len(dash or ""), number))
        for last in entries:
            while open_entries[-1].indent >= last.indent:
                open_entries.pop()
            open_entries[-1].children.append(last)
            open_entries.append(last)
        last.lines.append(line)
        last_has_value = has_value
    return root
