"""What the overlay shows at the playhead: the posed meshes, the worst distance, and any doubt about it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...blender.data.context import SceneContext, find_object, find_target
from ...convert.snapshot import Source
from ...findings import length_text
from ...jobs.as_in_unity import PosedSkin, UnitySkin, compare_skins
from ...preview.drawing import NEUTRAL, Caption, Colour, Drawing, Pen
from ...settings.meta import ImporterFacts
from ...settings.options import MOST_WEIGHTS
from ..common import revision
from ..common.effective import effective_settings
from .skins import current_skins, export_settings, is_editing, unity_weight_limit

# The tint runs from the first colour to the last as a vertex strays by these many metres.
TINT_METRES = (0.001, 0.01)
TINTS: tuple[Colour, Colour, Colour] = ((0.34, 0.71, 0.91), (0.94, 0.89, 0.26), (0.9, 0.2, 0.05))
_SAME_METRES = 1e-4


@dataclass(eq=False)
class Reading:
    headline: str
    """The worst distance as a sentence, or the reason why there is none."""
    skins: list[PosedSkin] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


_reading = revision.Latest[Reading]()
_drawing = revision.Latest[Drawing]()


def reading(context: Any) -> Reading:
    """Measure the meshes at the playhead. While any of them is out of date, this gives a reason and no number."""
    effective = effective_settings(context.scene)
    if effective.problem:
        return Reading("The settings cannot be read")
    if is_editing(context):
        return Reading("Paused while you edit")
    if (skins := current_skins(context)) is None:
        return Reading("Reading the meshes…")
    key = revision.current(), SceneContext.of(context).unit_scale, effective.settings, tuple(skins.items())
    return _reading.get(key, lambda: _measure(context, skins))


def drawing(context: Any) -> Drawing:
    """The legend, and a line from Blender's worst vertex to Unity's. The skins themselves are drawn by `draw_skins`."""
    shown = reading(context)
    return _drawing.get(shown, lambda: _annotations(shown))


def _measure(context: Any, skins: Mapping[Source, UnitySkin | str]) -> Reading:
    if not skins:
        return Reading("No exported mesh deforms")
    readable = {source: skin for source, skin in skins.items() if isinstance(skin, UnitySkin)}
    if not all(_has_its_names(source, skin) for source, skin in readable.items()):
        revision.count_update()
        return Reading("Reading the meshes…")
    posed, unmeasured = compare_skins(SceneContext.of(context), export_settings(context), readable)
    doubts = [*(skin for skin in skins.values() if isinstance(skin, str)), *unmeasured]
    if not posed:
        return Reading("Nothing can be measured", doubts=doubts)
    doubts += _doubts(context, readable)
    worst = max(posed, key=lambda skin: skin.worst_metres)
    if worst.worst_metres < _SAME_METRES:
        headline = f"Within {length_text(_SAME_METRES)} of Blender"
    else:
        headline = f"{worst.name} is up to {length_text(worst.worst_metres)} off"
    return Reading(f"Not certain: {headline}" if doubts else headline, posed, doubts)


def _has_its_names(source: Source, skin: UnitySkin) -> bool:
    """Whether the shape keys and the bones that a skin was read with still have their names."""
    keys = find_object(source).data.shape_keys if skin.mesh.shapes else None
    has_shapes = all(keys and shape.name in keys.key_blocks for shape in skin.mesh.shapes)
    return has_shapes and all(map(find_target, skin.movers))


def _doubts(context: Any, skins: Mapping[Source, UnitySkin]) -> Iterator[str]:
    found, usual_limit = effective_settings(context.scene), ImporterFacts().max_weights
    if not found.settings.traits.written_by_true_up:
        yield "This is True Up's export, but another route is chosen."
    if found.settings.rig == "humanoid":
        yield "Unity's Humanoid retargeting can move the bones further."
    if context.scene.frame_subframe:
        yield "Between frames Unity blends the poses of the clip."
    if any(find_object(skin.movers[0]).hide_viewport for skin in skins.values()):
        yield "A rig is disabled in viewports, so its pose may be old."
    most = max(skin.weights_in_blender for skin in skins.values())
    is_assumed = not found.last_target and unity_weight_limit(context) == MOST_WEIGHTS
    if is_assumed and min(most, found.settings.max_weights or most) > usual_limit:
        yield f"Unless you export into a Unity project, Unity keeps only {usual_limit} weights for a vertex."


def _annotations(shown: Reading) -> Drawing:
    annotations = Drawing(legend={f"As in Unity. {shown.headline}": NEUTRAL})
    worst = max(shown.skins, key=lambda skin: skin.worst_metres, default=None)
    if worst is not None and worst.worst_metres >= TINT_METRES[0]:
        near, far = (f"{metres * 1000:g} mm" for metres in TINT_METRES)
        annotations.legend |= dict(zip(("Where Blender has it", f"{near} off", f"{far} or more"), TINTS, strict=True))
        ends = np.array([worst.in_blender[worst.worst_vertex], worst.in_unity[worst.worst_vertex]])
        annotations.add(Pen(NEUTRAL), ends)
        text = ("≈" if shown.doubts else "") + length_text(worst.worst_metres)
        annotations.captions.append(Caption(ends[1], text, NEUTRAL))
    return annotations
