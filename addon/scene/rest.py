"""The model that a route writes for a scene: at a given frame, or in the pose in which Unity rests it."""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from ..convert.evidence import Remark
from ..convert.model import Label, Model
from ..convert.routes import exported_model
from ..convert.snapshot import Snapshot
from ..settings import Settings
from .actions import changes_with_time
from .first_take import pose_first_take
from .keep import all_evaluated, outside_modes, pose_kept
from .members import exported_objects
from .reader import Reader
from .stage import Stage, source_of
from .takes import Player, action_takes


def scene_model(stage: Stage, settings: Settings, frame: float | None = None) -> Model:
    """The whole scene, which is as it was afterward. Without a frame, in its rest pose."""
    with outside_modes(stage), all_evaluated(stage) if settings.route == "clean" else nullcontext():
        if not changes_with_time(stage.scene):
            return exported_model(_snapshot(stage, settings), settings, rest_bones=frame is None)
        with pose_kept(stage) as undo:
            if frame is None and settings.route in ("fbx", "blend"):
                return _stock_rest(stage, settings)
            by_action = frame is None and settings.route == "clean" and settings.clips == "actions"
            if by_action and (actions := action_takes(exported_objects(stage, "clean"))):
                Player(stage, undo, actions).show(actions[0], actions[0].first)
            else:
                stage.go_to(rest_frame(stage, settings) if frame is None else frame)
            model = exported_model(_snapshot(stage, settings), settings, rest_bones=frame is None)
    return replace(model, animated=_has_actions(exported_objects(stage, settings.route)))


def rest_frame(stage: Stage, settings: Settings) -> float:
    """The frame whose pose the model rests in, on the routes that have one for the whole scene."""
    return 0 if settings.route == "gltf" else stage.scene.frame_start


def _snapshot(stage: Stage, settings: Settings) -> Snapshot:
    stage.view_layer.update()
    return Reader.of_scene(stage, settings).snapshot()


def _has_actions(objects: Iterable[Any]) -> bool:
    blocks = (block for owner in objects for block in (owner, getattr(owner.data, "shape_keys", None)))
    animations = (getattr(block, "animation_data", None) for block in blocks)
    return any(animation and (animation.action or animation.nla_tracks) for animation in animations)


def _stock_rest(stage: Stage, settings: Settings) -> Model:
    """Static values are those at the playhead, and a node with curves rests at their first key."""
    scene, playhead = stage.scene, stage.scene.frame_current
    stage.go_to(playhead)
    still = _snapshot(stage, settings)
    static = exported_model(still, settings)
    skinned = {item.source for item in still.items if item.skinned}
    keyed = np.array([label.source is None or label.source not in skinned for label in static.labels], dtype=bool)
    if settings.route == "blend":
        stage.go_to(scene.frame_start)
        first = exported_model(_snapshot(stage, settings), settings)
        # The exporter drops a curve that does not change within the scene's range.
        certain = scene.frame_start <= playhead <= scene.frame_end
    else:
        with pose_kept(stage) as undo:
            take = pose_first_take(stage, exported_objects(stage, settings.route), undo)
            if take is None:
                return static
            first, certain = exported_model(_snapshot(stage, settings), settings), take.certain
        if take.owner is not None:
            keyed &= _belongs_to(static, take.owner)
    model = static.with_poses_from(first, keyed)
    moved = ~(
        np.isclose(model.positions, static.positions, atol=1e-6).all(axis=-1)
        & np.isclose(model.rotations, static.rotations, atol=1e-6).all(axis=-1)
        & np.isclose(model.scales, static.scales, atol=1e-6).all(axis=-1)
    )
    return replace(model, remarks=model.remarks | {Remark.REST_POSE: np.logical_and(moved, not certain)})


def _belongs_to(model: Model, owner: Any) -> Any:
    """The object's own node, its bones and its instances."""
    own = source_of(owner)

    def owned(label: Label, parent: int) -> bool:
        source = label.source or model.labels[parent].source
        return source is not None and source._replace(bone=None) == own

    return np.array([owned(*node) for node in zip(model.labels, model.parents.tolist(), strict=True)], dtype=bool)
