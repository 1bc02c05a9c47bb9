"""Which overlays are on, and their options. None of it is saved."""

from typing import Any

import bpy

from ...motion.rotations import QUATERNION
from ...preview.paths import Method
from ...preview.trails import METHOD_NAMES
from ...unity.batch.euler import EULER_ORDERS
from .base import menu_property, redraw
from .events import OVERLAY_SWITCHED, announce

# Turning one of these on turns the others off, unless several are allowed at once.
_EXCLUSIVE = ("show_paths", "show_rings", "show_axes", "show_marker", "show_turn", "show_unity")
SWITCHES = (*_EXCLUSIVE, "show_fix")
_METHOD_TIPS: dict[Method, str] = {
    "blender": "What Blender plays, from its own curves",
    "slerp": "Unity's Quaternion.Slerp: the short way, at an even speed",
    "lerp": "Unity's Quaternion.Lerp: the same arc as Slerp, but faster in the middle",
    "euler": "A lerp of Unity's Euler angles, as a script on eulerAngles would do",
    "playback": "Unity's playback of the exported clip, without key reduction. It needs keys",
}
_ENDS = [
    ("KEYS", "Keys", "The two rotation keys around the playhead"),
    ("POSES", "Poses", "Two poses that you set, without keying them"),
    ("TYPED", "Typed", "Two Unity rotations that you type"),
]
_MODES = [(QUATERNION, "Quaternion", ""), *((order, f"{order} Euler", "") for order in EULER_ORDERS)]
_ORDERS = [("OWN", "Blender's", "Its own Euler order"), ("UNITY", "Unity's", "Unity's order: Z, then X, then Y")]


def overlays(context: Any) -> Any:
    return context.window_manager.trueup_overlays


def _switch(name: str, label: str, description: str) -> Any:
    def switched(state: Any, context: Any) -> None:
        if name in _EXCLUSIVE and getattr(state, name) and not state.several:
            for other in _EXCLUSIVE:
                if other != name and getattr(state, other):
                    setattr(state, other, False)
        announce(OVERLAY_SWITCHED)
        redraw(context)

    return bpy.props.BoolProperty(name=label, description=description, update=switched)


def _method(method: Method, default: bool = False) -> Any:
    return bpy.props.BoolProperty(name=METHOD_NAMES[method], description=_METHOD_TIPS[method], default=default)


def _angles(name: str, default: tuple[float, ...]) -> Any:
    description = "A local rotation, as in Unity's Inspector"
    return bpy.props.FloatVectorProperty(
        name=name, description=description, default=default, subtype="XYZ", step=100, precision=1
    )


class TRUEUP_overlays(bpy.types.PropertyGroup):
    home = bpy.types.WindowManager, "trueup_overlays"
    several: bpy.props.BoolProperty(
        name="Several at Once", description="Leave the other overlays on when you turn one on"
    )
    show_paths: _switch("show_paths", "Slerp Preview", "Draw the slerp beside what Blender plays. Nothing changes")
    show_fix: _switch("show_fix", "Preview Fix", "Draw the motion before and after the fix. Nothing changes")
    show_rings: _switch("show_rings", "Gimbal Rings", "Draw the three rings of the Euler angles")
    show_axes: _switch("show_axes", "Unity's Axes", "Draw the right, up and forward that it will have in Unity")
    show_unity: _switch("show_unity", "As in Unity", "Draw the exported skin over Blender's, tinted where it strays")
    show_marker: _switch("show_marker", "Marker", "Mark the point, direction or vector in the viewport")
    show_turn: _switch("show_turn", "Preview", "Draw the result in the viewport before you apply it")

    between: menu_property("Between", "The two rotations to compare the ways between", _ENDS)
    typed_a: _angles("Start", (0, 0, 0))
    typed_b: _angles("End", (60, 120, 0))
    use_blender: _method("blender", True)
    use_slerp: _method("slerp", True)
    use_lerp: _method("lerp")
    use_euler: _method("euler")
    use_playback: _method("playback")
    phase: bpy.props.FloatProperty(
        name="Phase",
        description="How far from the first rotation to the second",
        default=0.5,
        min=0,
        max=1,
        subtype="FACTOR",
    )
    follow: bpy.props.BoolProperty(name="Follow Timeline", description="Take the phase from the playhead")
    ghosts: bpy.props.IntProperty(
        name="Ghosts", description="The most in-betweens to draw along each path", default=3, min=0, max=12
    )
    fix_mode: menu_property("Rotation Mode", "The rotation mode to preview", _MODES)

    rings_of: menu_property("Order", "Whose Euler angles to draw", _ORDERS)
    inverse_axes: bpy.props.BoolProperty(
        name="World to Local", description="Draw the columns of worldToLocalMatrix instead"
    )
