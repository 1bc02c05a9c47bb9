"""Every finding for a scene."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...blender.animation.keys.curves import refuse_too_long
from ...blender.data.actions import changes_with_time
from ...blender.data.context import SceneContext
from ...blender.scope.export_filter import exported_objects
from ...blender.state.health import health_findings
from ...blender.state.restore import all_evaluated, outside_modes
from ...blender.state.storage import dismissals_of
from ...findings import Finding
from ...results import Result
from ...settings import Settings
from ...steps import run_to_end
from .clips import clip_findings, missing_strips
from .contents import duplicate_names, helper_findings
from .context import CheckContext
from .evaluated import evaluated_findings
from .humanoid import humanoid_findings
from .inside_out import inside_out_findings
from .keys import Detection, key_findings
from .loops import loop_findings
from .moments import merged_by_moment
from .simulations import simulation_findings
from .unplayed import unplayed_findings
from .values import non_finite_nodes, value_faults


def check_scene(scene_context: SceneContext, settings: Settings, objects: Iterable[Any] | None = None) -> Result:
    """Check for an export of `objects`, or of everything. The scene is as it was afterward."""
    return Result(
        settings.route,
        findings=dismissals_of(scene_context.scene).without(all_findings(scene_context, settings, objects)),
    )


def all_findings(
    scene_context: SceneContext, settings: Settings, objects: Iterable[Any] | None = None
) -> list[Finding]:
    """Every finding, the dismissed ones too."""
    # An export maps the Humanoid of each of its files itself.
    humanoid = humanoid_findings(scene_context, settings) if objects is None else []
    is_whole_scene = objects is None
    exported = list(exported_objects(scene_context, settings) if objects is None else objects)
    contents = list(helper_findings(scene_context, settings, exported))
    with check_context(scene_context, settings, exported) as context:
        # An export looks at the names in each of its files itself.
        if is_whole_scene and settings.split == "none":
            contents += duplicate_names(context.model.labels, context.model.parents.tolist(), settings)
        broken = non_finite_nodes(context)
        found = [Detection.plain(node_ref, fault) for node_ref, fault in broken.items()]
        found += key_findings(context, broken)
        found += [
            Detection.plain(node_ref, fault) for node_ref, fault in value_faults(context) if node_ref not in broken
        ]
        found += evaluated_findings(context, broken, found)
        found += [*unplayed_findings(context), *run_to_end(loop_findings(context))]
        found += [*clip_findings(context), *simulation_findings(context), *inside_out_findings(context)]
    findings = [*(detection.finding for detection in merged_by_moment(found)), *contents, *humanoid]
    findings.sort(key=lambda finding: (finding.object or "", finding.bone or "", finding.frames or ()))
    return settings.judged([*health_findings(), *missing_strips(scene_context, settings), *dict.fromkeys(findings)])


@contextmanager
def check_context(scene_context: SceneContext, settings: Settings, exported: Iterable[Any]) -> Iterator[CheckContext]:
    """List `exported` beforehand: what is hidden is shown meanwhile, to be evaluated."""
    scene = scene_context.scene
    if settings.clips == "scene" and changes_with_time(scene):
        refuse_too_long(scene.name, scene.frame_start, scene.frame_end)
    with outside_modes(scene_context), all_evaluated(scene_context), np.errstate(all="ignore"):
        yield CheckContext(scene_context, settings, exported)
