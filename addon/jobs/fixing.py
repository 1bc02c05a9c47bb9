"""Applies the safe fixes, or the short way for one finding."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from ..errors import EditError
from ..findings import Finding, subject
from ..motion.flips import short_way
from ..results import Result
from ..scene.keep import unkeyed_poses_kept
from ..scene.key_edits import rewrite_keys
from ..scene.stage import Stage
from ..scene.storage import dismissals_of
from ..settings import Settings
from .check_keys import Found, key_findings
from .check_values import non_finite_links
from .checking import check_scene, surveyed


def fix_scene(stage: Stage, settings: Settings) -> Result:
    """The result has what changed and the findings that remain."""
    changes = fix_safely(stage, settings, lambda _: True)
    return replace(check_scene(stage, settings), changes=changes)


def fix_safely(stage: Stage, settings: Settings, wanted: Callable[[Finding], bool]) -> list[str]:
    """What is ignored or dismissed is left alone."""
    dismissals = dismissals_of(stage.scene)

    def is_due(finding: Finding) -> bool:
        counts = finding.code not in settings.ignore and not dismissals.cover(finding)
        return finding._remedy == "safe" and counts and wanted(finding)

    return _take_short_ways(stage, settings, is_due)


def fix_flip(stage: Stage, settings: Settings, finding: Finding) -> list[str]:
    """Also one that may be a wheel."""
    if changes := _take_short_ways(stage, settings, lambda other: other == finding and other._remedy is not None):
        return changes
    raise EditError("The scene has changed since it was checked. Check again")


def _take_short_ways(stage: Stage, settings: Settings, wanted: Callable[[Finding], bool]) -> list[str]:
    with surveyed(stage, settings) as survey:
        # Objects that share an action each report its flips, but its curves must change once.
        by_curves: dict[tuple[object, ...], dict[int, Found]] = defaultdict(dict)
        for found in key_findings(survey, non_finite_links(survey)):
            if found.keyed and found.flip and wanted(found.finding):
                by_curves[found.keyed.fcurves].setdefault(found.flip.leaps[0].key, found)
        if not by_curves:
            return []
        with unkeyed_poses_kept(stage):
            return [change for flips in by_curves.values() for change in _mend(list(flips.values()))]


def _mend(flips: list[Found]) -> list[str]:
    keyed = flips[0].keyed
    assert keyed is not None
    added = rewrite_keys(keyed, *short_way(keyed.track, [found.flip for found in flips if found.flip]))
    changes = []
    for finding in (found.finding for found in flips):
        first, last = finding.frames or (0, 0)
        name = subject(finding.object or "", finding.bone)
        changes.append(f"{name} now takes the short way between frames {first} and {last}, in {finding.clip}.")
    if added:
        changes[-1] += f" {added} key(s) were added, so that the other channels' keys keep their pose."
    return changes
