"""What an export holds and lacks, and how to mend a finding, in the words of the text and HTML reports."""

import json
from collections.abc import Iterable

from ..findings import Finding
from ..results import ExportedClip, LeftOut
from .wording import frames_text


def clip_frames(clip: ExportedClip) -> str:
    return frames_text((clip.first_frame, clip.last_frame)) + ", loops" * clip.loop


def left_out_by_reason(left_out: Iterable[LeftOut]) -> dict[tuple[str, str], list[str]]:
    """The names for each kind and reason."""
    names: dict[tuple[str, str], list[str]] = {}
    for item in left_out:
        names.setdefault((item.kind, item.reason), []).append(item.name)
    return names


def advice_for(finding: Finding) -> str:
    """Its own advice, and what does that for the reader, who has no Fix button in sight."""
    if finding._remedy == "safe":
        return f"{finding.fix} Run trueup fix, or press Fix All in Blender."
    if finding._remedy == "setting" and finding._settings:
        keys = " and ".join(f"{name} = {json.dumps(value, default=list)}" for name, value in finding._settings)
        return f"{finding.fix} In trueup.toml that is {keys}."
    if finding._remedy is not None:
        return f"{finding.fix} It has a Fix button in Blender's True Up tab."
    return finding.fix
