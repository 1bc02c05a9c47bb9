"""Tells the panel when the pose at the playhead is not the one in which Unity rests the model."""

import numpy as np

from ..convert.snapshot import Source
from ..scene.replay import Replay
from ..scene.rest import rest_frame
from ..scene.stage import Stage, find_object
from .viewing import View


def rest_remark(stage: Stage, view: View, source: Source) -> str | None:
    """Where curves alone do not tell, it says "may"."""
    settings, pose = view.settings, view.pose(source)
    replay = Replay(stage, (find_object(source), source.bone))
    if settings.route == "gltf" and source.bone and not np.allclose(pose.local, pose.mount, atol=1e-5):
        return "This is the posed bone. In Unity it rests unposed until a clip plays."
    if not replay.may_move:
        return None
    if settings.route == "fbx" or (settings.route == "clean" and settings.clips == "actions"):
        return "This is the pose at the playhead. In Unity it rests as its first clip starts, which may differ."
    frame = rest_frame(stage, settings)
    if not replay.knows_its_parents:
        return None if stage.frame == frame else f"In Unity it rests in the pose of frame {frame}, which may differ."
    rest = replay.course(np.array([frame], dtype=np.float64))
    if np.allclose([rest.above[0], rest.local[0]], [pose.above, pose.local], atol=1e-5):
        return None
    return f"In Unity it rests in another pose: the one keyed for frame {frame}."
