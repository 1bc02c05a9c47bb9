"""Checks a whole scene."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, get_args

import numpy as np

from ...blender.animation.keys.curves import refuse_too_long
from ...blender.data.actions import changes_with_time
from ...blender.data.context import SceneContext
from ...blender.extract.sampled_takes import SampledTakes
from ...blender.scope.export_filter import exported_objects
from ...blender.state.health import health_findings
from ...blender.state.restore import all_evaluated, outside_modes
from ...blender.state.storage import dismissals_of
from ...findings import Finding
from ...results import Result
from ...rules import Scope
from ...settings import Settings
from ...steps import run_to_end
from . import run_checks
from .contents import duplicate_names, helper_findings
from .context import CheckContext, Focus
from .humanoid import humanoid_findings
from .moments import merged_by_moment


def check_scene(
    scene_context: SceneContext,
    settings: Settings,
    objects: Iterable[Any] | None = None,
    sampled: SampledTakes | None = None,
) -> Result:
    """Check for an export of `objects`, or of everything. The scene is as it was afterward."""
    findings = all_findings(scene_context, settings, objects, sampled)
    return Result(settings.route, findings=dismissals_of(scene_context.scene).without(findings))


def all_findings(
    scene_context: SceneContext,
    settings: Settings,
    objects: Iterable[Any] | None = None,
    sampled: SampledTakes | None = None,
) -> list[Finding]:
    """Every finding, the dismissed ones too.

    An export passes its `objects`, and `sampled` to get the frames that the checks play. It maps the Humanoid and
    compares the names in each of its files itself.
    """
    is_for_export = objects is not None
    exported = list(exported_objects(scene_context, settings) if objects is None else objects)
    # These depend on what is hidden, which `check_context` shows.
    findings = list(helper_findings(scene_context, settings, exported))
    if not is_for_export:
        findings += humanoid_findings(scene_context, settings)
    with check_context(scene_context, settings, exported, sampled) as context:
        if not is_for_export and settings.split == "none":
            findings += duplicate_names(context.model.labels, context.model.parents.tolist(), settings)
        findings += merged_by_moment(run_to_end(run_checks(context, Focus.on_scene(context), get_args(Scope))))
    findings.sort(key=lambda finding: (finding.object or "", finding.bone or "", finding.frames or ()))
    return settings.judged([*health_findings(), *dict.fromkeys(findings)])


@contextmanager
def check_context(
    scene_context: SceneContext, settings: Settings, exported: Iterable[Any], sampled: SampledTakes | None = None
) -> Iterator[CheckContext]:
    """Ready the scene for the checks. Hidden objects are shown for Blender to evaluate, so list `exported` first."""
    scene = scene_context.scene
    if settings.clips == "scene" and changes_with_time(scene):
        refuse_too_long(scene.name, scene.frame_start, scene.frame_end)
    with outside_modes(scene_context), all_evaluated(scene_context), np.errstate(all="ignore"):
        yield CheckContext(scene_context, settings, exported, sampled=sampled)
