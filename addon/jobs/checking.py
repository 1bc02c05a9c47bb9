"""Every finding for a scene."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..findings import Finding
from ..results import Result
from ..scene.actions import changes_with_time
from ..scene.health import health_findings
from ..scene.keep import all_evaluated, outside_modes
from ..scene.stage import Stage
from ..scene.storage import dismissals_of
from ..scene.survey import Survey
from ..scene.takes import refuse_too_long
from ..settings import Settings
from .check_evaluated import evaluated_findings
from .check_keys import Found, key_findings
from .check_values import non_finite_links, value_faults


def check_scene(stage: Stage, settings: Settings, objects: Iterable[Any] | None = None) -> Result:
    """For an export of `objects`, or of everything. The scene is as it was afterward."""
    return Result(settings.route, findings=dismissals_of(stage.scene).without(all_findings(stage, settings, objects)))


def all_findings(stage: Stage, settings: Settings, objects: Iterable[Any] | None = None) -> list[Finding]:
    """The dismissed ones too."""
    with surveyed(stage, settings, objects) as survey:
        broken = non_finite_links(survey)
        found = [Found.plain(link, fault) for link, fault in broken.items()]
        found += key_findings(survey, broken)
        found += [Found.plain(link, fault) for link, fault in value_faults(survey) if link not in broken]
        found += evaluated_findings(survey, broken, found)
    findings = sorted((item.finding for item in found), key=lambda f: (f.object or "", f.bone or "", f.frames or ()))
    return settings.judged([*health_findings(), *dict.fromkeys(findings)])


@contextmanager
def surveyed(stage: Stage, settings: Settings, objects: Iterable[Any] | None = None) -> Iterator[Survey]:
    scene = stage.scene
    if settings.clips == "scene" and changes_with_time(scene):
        refuse_too_long(scene.name, scene.frame_start, scene.frame_end)
    with outside_modes(stage), all_evaluated(stage), np.errstate(all="ignore"):
        yield Survey(stage, settings, objects)
