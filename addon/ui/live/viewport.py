"""Says in the viewport when the selection nears gimbal lock, or when the playhead is in one of its warnings."""

from typing import Any, NamedTuple

import bpy

from ... import rules
from ...blender.data.context import SceneContext, find_target
from ...convert.snapshot import Source
from ...preview.drawing import Colour
from ...preview.gizmos import CALM, CAUTION, caution_angle, lock_colour
from ...report.wording import frames_text
from ..checking.stretches import Stretch, selected_stretches, title_of
from ..checking.watcher import is_transforming, recheck_if_stale
from ..common import revision
from ..common.effective import effective_settings
from ..common.modal import progress_text
from ..common.running import current_task
from ..common.selection import euler_lock_distance, selection
from ..common.viewing import viewed_name
from .canvas import DARK, Canvas, canvas_of

# At a UI scale of 1, in pixels.
_TEXT, _HEIGHT, _PADDING, _METER, _GAP = 13, 28, 12, 4, 4


class Banner(NamedTuple):
    text: str
    colour: Colour
    fill: float = 1.0
    """How much of its meter is lit."""


_angles_when_selected = revision.Latest[dict[Source, tuple[float, ...]]]()


def banners(context: Any) -> list[Banner]:
    if task := current_task():
        return [Banner(progress_text(task), CALM)]
    shown = [Banner(f"Viewing {name}", CALM)] if (name := viewed_name(context)) else []
    if context.mode not in ("OBJECT", "POSE"):
        return shown
    lock = _lock_banner(context)
    stretches = [stretch for stretch in selected_stretches(context) if stretch.is_selected]
    if lock:
        stretches = [stretch for stretch in stretches if stretch.finding.code != rules.GIMBAL_LOCK.code]
    return [*shown, *filter(None, (lock, _finding_banner(stretches, SceneContext.of(context).frame)))]


def _finding_banner(stretches: list[Stretch], frame: float) -> Banner | None:
    """The banner for the warning at the playhead, or else the nearest jump that a constraint or a driver makes.

    A limb flips on the way to a control's key, and not on the key itself, where the playhead is.
    """

    def distance(frames: tuple[float, float]) -> float:
        return max(frames[0] - frame, frame - frames[1], 0)

    def is_solved_jump(stretch: Stretch) -> bool:
        return stretch.finding.code == rules.ROTATION_JUMP.code and bool(stretch.finding._moved_by)

    candidates = [
        (each, frames) for each in stretches for frames in each.times if not distance(frames) or is_solved_jump(each)
    ]
    if not candidates:
        return None
    nearest, frames = min(candidates, key=lambda pair: distance(pair[1]))
    return Banner(f"{title_of(nearest.finding)}, {frames_text(frames)}", CAUTION)


def _lock_banner(context: Any) -> Banner | None:
    """The banner for the selected object or bone that is nearest to gimbal lock.

    A prop that merely stands at a right angle is sound, so one without animation counts only once it is turned.
    """
    sources, lock_angle = selection(context).sources, effective_settings(context.scene).settings.lock_angle
    at_first = _angles_when_selected.get((revision.files(), *sources), dict)
    nearest = []
    for source in sources:
        target = find_target(source)
        if (lock := euler_lock_distance(target)) is None:
            continue
        angles, distance = target.rotation_euler[:], lock.degrees
        is_turned = at_first.setdefault(source, angles) != angles or is_transforming(context.window)
        if distance <= caution_angle(lock_angle) and (is_turned or distance > 0.01 or target.id_data.animation_data):
            nearest.append((distance, str(source), lock.order))
    if not nearest:
        return None
    distance, name, order = min(nearest)
    text = f"{name} is in gimbal lock" if distance < 0.5 else f"{name} is {distance:.0f}° from gimbal lock"
    if distance <= lock_angle:
        text += f": {order[0]} and {order[2]} turn about the same line"
    return Banner(text, lock_colour(distance, lock_angle), 1 - distance / 90)


def draw() -> None:
    context: Any = bpy.context
    recheck_if_stale(context)
    if not context.space_data.overlay.show_overlays or not (shown := banners(context)):
        return
    covered = {region.type: region for region in context.area.regions}
    overlaps = context.preferences.system.use_region_overlap
    left, right = (covered[name].width * overlaps for name in ("TOOLS", "UI"))
    headers = (covered[name] for name in ("HEADER", "TOOL_HEADER"))
    with canvas_of(context) as canvas:
        top = context.region.height - overlaps * sum(each.height for each in headers if each.alignment == "TOP")
        for banner in shown:
            top -= (_HEIGHT + _GAP) * canvas.scale
            _draw_banner(canvas, banner, (left + context.region.width - right) / 2, top - _GAP * canvas.scale)


def _draw_banner(canvas: Canvas, banner: Banner, middle: float, bottom: float) -> None:
    scale = canvas.scale
    width = canvas.text_width(banner.text, _TEXT) + 2 * _PADDING * scale
    left = middle - width / 2
    canvas.rectangle(left, bottom, left + width, bottom + _HEIGHT * scale, DARK, 0.85)
    canvas.rectangle(left, bottom, left + width * banner.fill, bottom + _METER * scale, banner.colour, 1.0)
    canvas.text(banner.text, left + _PADDING * scale, bottom + 11 * scale, _TEXT)
