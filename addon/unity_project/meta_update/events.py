"""Writes the animation events and the parameter curves of a clip's entry, beside those that were added in Unity."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...asset import Clip, ClipCurve
from ...files.meta_text import Entry, MetaText, quoted

# Unity's SendMessageOptions.DontRequireReceiver. Its Inspector has no field for this, and adds events with 0.
_NO_RECEIVER_NEEDED = "1"
# An event of the same name within this many seconds of a marker was made for that marker, by hand.
_SAME_MOMENT = 0.05
# An event calls every method of its name, and these are the ones that Unity calls to set a script up and to run it.
_UNITY_MESSAGES = frozenset(
    {"Awake", "Start", "Reset", "Update", "FixedUpdate", "LateUpdate", "OnEnable", "OnDisable", "OnDestroy"}
)
_ARGUMENTS = {"data": "", "objectReferenceParameter": "{instanceID: 0}", "floatParameter": "0", "intParameter": "0"}


class WrittenToClips(NamedTuple):
    """What an export gave the entries of one take, by the name of the event or the curve. Each entry adds a row."""

    events: Mapping[str, Sequence[Sequence[float]]] = {}
    """The times of the events."""
    curves: Mapping[str, Sequence[str]] = {}
    """A digest of the curve."""


def function_name(marker: str) -> str:
    return f"{marker}Marker" if marker in _UNITY_MESSAGES else marker


class EventsAndCurves:
    """One entry of a take, which may hold only a part of it. Its events and curves have times from 0 to 1."""

    def __init__(self, entry: Entry, clip: Clip, frame_rate: float) -> None:
        self._entry = entry
        self._start = _number(entry.text("firstFrame"), clip.start * frame_rate) / frame_rate
        self._length = max(_number(entry.text("lastFrame"), clip.stop * frame_rate) / frame_rate - self._start, 0.0)
        # The entry's frames are rounded to thousandths.
        rounding = 2e-3 / frame_rate
        self.event_times: dict[str, list[float]] = {function_name(event.name): [] for event in clip.events}
        for seconds, name in clip.events:
            if -rounding <= seconds - self._start <= self._length + rounding:
                share = (seconds - self._start) / self._length if self._length else 0.0
                self.event_times[function_name(name)].append(round(min(max(share, 0.0), 1.0), 7))
        self.curves = {name: self._curve_text(name, curve) for name, curve in clip.parameters}

    def write_events(self, document: MetaText, before: WrittenToClips | None) -> None:
        """Make the events follow the markers that have changed. `before` is None if nothing tells what was written."""
        rows = self._entry.items("events")
        earlier = before.events if before else {}
        placed: list[tuple[str, float, Entry | None]] = []
        spare: list[Entry] = []
        for name in dict.fromkeys([*self.event_times, *earlier]):
            times = self.event_times.get(name, [])
            if times in earlier.get(name, ()):
                continue
            namesakes = [row for row in rows if row.text("functionName") == name]
            ours = [row for row in namesakes if row.text("messageOptions") == _NO_RECEIVER_NEEDED]
            if before is not None:
                ours = _nearest(ours, earlier.get(name, ()))
            rows = [row for row in rows if not any(row is each for each in ours)]
            times = self._not_made_by_hand(times, [row for row in namesakes if not any(row is each for each in ours)])
            pairs = _paired(times, ours)
            placed += [(name, time, pairs.get(index)) for index, time in enumerate(times)]
            spare += [row for row in ours if not any(row is each for each in pairs.values())]
        if not placed and not spare:
            return
        items: list[tuple[float, Entry | str]] = [(_time_of(row), row) for row in rows]
        for name, time, row in placed:
            # A marker that was renamed keeps the arguments that its event was given in Unity.
            renamed = (index for index, each in enumerate(spare) if abs(_time_of(each) - time) < 1e-5)
            if row is None and (index := next(renamed, None)) is not None:
                items.append((time, _moved(document, spare.pop(index), name, time)))
            else:
                items.append((time, _moved(document, row, name, time) if row else _event_text(name, time)))
        document.set_items(self._entry, "events", [item for _, item in sorted(items, key=lambda pair: pair[0])])

    def write_curves(self, document: MetaText, before: WrittenToClips | None) -> None:
        """Make the curves follow the properties that have changed. One that was made in Unity keeps its name."""
        earlier = before.curves if before else {}
        rows = self._entry.items("curves")
        changed = {name: text for name, text in self.curves.items() if _digest(text) not in earlier.get(name, ())}
        if not changed and earlier.keys() <= self.curves.keys():
            return
        items: list[Entry | str] = []
        for row in rows:
            text = changed.pop(name := row.text("name"), None)
            if name not in earlier:
                items.append(row)
            elif name in self.curves:
                items.append(text or row)
        document.set_items(self._entry, "curves", [*items, *changed.values()])

    def curves_made_in_unity(self, before: WrittenToClips | None) -> set[str]:
        """The names of the custom properties for which the entry has another curve than True Up's."""
        earlier = before.curves if before else {}
        texts = {row.text("name"): row.as_text() for row in self._entry.items("curves")}
        return {name for name, text in self.curves.items() if name not in earlier and texts.get(name, text) != text}

    def _not_made_by_hand(self, times: list[float], theirs: Sequence[Entry]) -> list[float]:
        """The times for which nobody has added the event in Unity, which would then fire twice."""
        pairs = _paired(times, theirs)
        return [
            time
            for index, time in enumerate(times)
            if index not in pairs or abs(_time_of(pairs[index]) - time) * self._length > _SAME_MOMENT
        ]

    def _curve_text(self, name: str, curve: ClipCurve) -> str:
        start, length = self._start, self._length or 1.0
        margin = 1e-5
        inner = curve.seconds[(curve.seconds > start + margin) & (curve.seconds < start + length - margin)]
        seconds = np.array([start, *inner, start + length])
        times, values = (seconds - start) / length, curve.at(seconds)
        slopes = np.diff(values) / np.diff(times)
        if curve.holds is not None:
            holding = curve.holds[np.maximum(np.searchsorted(curve.seconds, seconds[:-1] + margin) - 1, 0)]
            slopes[holding & (slopes != 0)] = math.inf
        lines = [f"- name: {quoted(name)}", "  curve:", "    serializedVersion: 2", "    curve:"]
        for key in zip(times, values, [slopes[0], *slopes], [*slopes, slopes[-1]], strict=True):
            fields = dict(zip(("time", "value", "inSlope", "outSlope"), key, strict=True))
            fields |= dict.fromkeys(("tangentMode", "weightedMode", "inWeight", "outWeight"), 0)
            lines += ["    - serializedVersion: 3", *(f"      {field}: {_text(n)}" for field, n in fields.items())]
        return "\n".join([*lines, "    preInfinity: 2", "    postInfinity: 2", "    rotationOrder: 4"])


def written_to(entries: Sequence[EventsAndCurves], before: WrittenToClips | None) -> WrittenToClips:
    """What the next export must know of the entries of one take, once they are written."""
    events: dict[str, list[list[float]]] = defaultdict(list)
    curves: dict[str, list[str]] = defaultdict(list)
    theirs = {name for entry in entries for name in entry.curves_made_in_unity(before)}
    for entry in entries:
        for name, times in entry.event_times.items():
            events[name].append(times)
        for name in entry.curves.keys() - theirs:
            curves[name].append(_digest(entry.curves[name]))
    return WrittenToClips(dict(events), dict(curves))


def has_additions_from_unity(entry: Entry, written: WrittenToClips) -> bool:
    """Whether an entry has events or curves that the export did not write, or that were edited since."""
    for row in entry.items("events"):
        times = [time for times in written.events.get(row.text("functionName"), ()) for time in times]
        is_plain = all(row.text(key) == value for key, value in _ARGUMENTS.items())
        if not is_plain or not any(abs(time - _time_of(row)) < 1e-5 for time in times):
            return True
    return any(_digest(row.as_text()) not in written.curves.get(row.text("name"), ()) for row in entry.items("curves"))


def _nearest(rows: Sequence[Entry], earlier: Sequence[Sequence[float]]) -> list[Entry]:
    """As many of these events as an entry was given before, choosing those nearest to the times that they had."""
    times = [time for times in earlier for time in times]
    by_distance = sorted(rows, key=lambda row: min((abs(_time_of(row) - time) for time in times), default=0))
    return by_distance[: max(map(len, earlier), default=0)]


def _paired(times: Sequence[float], rows: Sequence[Entry]) -> dict[int, Entry]:
    """An event for as many of the times as possible, by the index of the time. The closest are paired first."""
    row_times = [_time_of(row) for row in rows]
    distances = sorted((abs(a - b), index, row) for index, a in enumerate(times) for row, b in enumerate(row_times))
    pairs: dict[int, int] = {}
    for _, index, row in distances:
        if index not in pairs and row not in pairs.values():
            pairs[index] = row
    return {index: rows[row] for index, row in pairs.items()}


def _moved(document: MetaText, row: Entry, name: str, time: float) -> Entry:
    document.set(row, "functionName", quoted(name))
    if abs(_time_of(row) - time) > 1e-6:
        document.set(row, "time", _text(time))
    return row


def _event_text(name: str, time: float) -> str:
    fields = {"functionName": quoted(name), **_ARGUMENTS, "messageOptions": _NO_RECEIVER_NEEDED}
    return "\n".join([f"- time: {_text(time)}", *(f"  {key}: {value}" for key, value in fields.items())])


def _time_of(event: Entry) -> float:
    return _number(event.text("time"), 0.0)


def _number(text: str, default: float) -> float:
    try:
        number = float(text)
    except ValueError:
        return default
    return number if math.isfinite(number) else default


def _text(number: float) -> str:
    """A number as Unity writes it: never with an exponent. An infinite slope makes a step."""
    if math.isinf(number):
        return "Infinity"
    return np.format_float_positional(number + 0.0, precision=7, fractional=False, trim="-")


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=6).hexdigest()
