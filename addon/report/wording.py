"""Numbers, names and places as every report and panel writes them."""

import re
from collections.abc import Iterable, Sequence

from ..findings import Finding, names_text

# Control codes, line and direction overrides, and what UTF-8 or XML cannot hold.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MOST_STRETCHES = 3


def printable(text: str) -> str:
    """`text` on one line, with whatever a terminal would act on spelled out."""
    return UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def number(value: float, digits: int = 3) -> str:
    """Write a number without trailing zeros or a negative zero.

    One that is too small for `digits`, but larger than rounding noise, keeps three significant digits.
    """
    if 5e-6 < abs(value) < 10.0 ** (1 - digits) and digits > 3:
        return f"{value:.3g}"
    text = f"{value:z.{digits}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def numbers(values: Iterable[float], digits: int = 4) -> str:
    return f"({', '.join(number(value, digits) for value in values)})"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def frames_text(frames: tuple[float, float]) -> str:
    return stretches_text([frames])


def stretches_text(stretches: Sequence[tuple[float, float]]) -> str:
    """Such as `frame 3`, or `frames 3 to 5, 9 and 12 to 13`."""
    spans = [" to ".join(dict.fromkeys(number(frame, 3) for frame in stretch)) for stretch in stretches]
    is_one_frame = len(spans) == 1 and " to " not in spans[0]
    return f"{'frame' if is_one_frame else 'frames'} {names_text(spans)}"


def times_text(stretches: Sequence[tuple[float, float]]) -> str:
    """The stretches for a heading, which counts them if they are many."""
    if len(stretches) <= _MOST_STRETCHES:
        return stretches_text(stretches)
    return f"{len(stretches):,} times in {frames_text((stretches[0][0], stretches[-1][1]))}"


def place_of(finding: Finding) -> str:
    """The object, the bone and the frames of a finding, as far as it has them."""
    bones = finding.bone and names_text([finding.bone, *finding._other_bones], 1)
    subject = " > ".join(name for name in (finding.object, bones) if name)
    return ", ".join(filter(None, (subject, finding.frames and times_text(finding.stretches))))
