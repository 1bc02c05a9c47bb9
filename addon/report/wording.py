"""Numbers, names and places as every report and panel writes them."""

import re
from collections.abc import Iterable

from ..findings import Finding

# Control codes, line and direction overrides, and what UTF-8 or XML cannot hold.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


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
    first, last = (number(frame, 2) for frame in frames)
    return f"frame {first}" if first == last else f"frames {first} to {last}"


def place_of(finding: Finding) -> str:
    """The object, the bone and the frames of a finding, as far as it has them."""
    subject = " > ".join(name for name in (finding.object, finding.bone) if name)
    return ", ".join(filter(None, (subject, finding.frames and frames_text(finding.frames))))
