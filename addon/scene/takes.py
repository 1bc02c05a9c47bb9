"""The takes of an export, and posing the scene at any of their frames."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from ..errors import EditError, SettingsError
from .actions import assign, curves_of, played_curves, slot_of, strips_of
from .instances import Instances
from .keep import assign_for_now, restorers_of, set_for_now
from .stage import Stage

# Nearly an hour at 30 frames a second.
MAX_FRAMES = 100_000

_AT_REST = {
    "location": (0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "scale": (1, 1, 1),
}


@dataclass(eq=False)
class Take:
    """The timeline, or one action."""

    name: str
    first: int
    last: int
    action: Any = None
    slots: dict[Any, Any] = field(default_factory=dict)
    """The data-blocks that play the action, each with its slot."""

    @property
    def frames(self) -> range:
        refuse_too_long(self.name, self.first, self.last)
        return range(self.first, self.last + 1)

    def seconds(self, frame: Any, rate: float) -> Any:
        """As in Blender's own files, an action starts at zero and the timeline keeps its times."""
        return (frame - (self.first if self.action else 0)) / rate

    def is_played_by(self, owner: Any) -> bool:
        return any(block in self.slots for block in _blocks_of(owner))


def refuse_too_long(name: str, first: float, last: float) -> None:
    if not last - first < MAX_FRAMES:
        raise SettingsError(
            f"{name} runs from frame {first:,.0f} to {last:,.0f}, but the limit is {MAX_FRAMES:,} frames; "
            "shorten the frame range"
        )


def timeline(stage: Stage) -> Take:
    return Take(stage.scene.name, stage.scene.frame_start, stage.scene.frame_end)


def action_takes(objects: Iterable[Any]) -> list[Take]:
    """One for each action that these objects or their shape keys use or have in their NLA, by name."""
    takes: dict[Any, Take] = {}
    for block in (block for owner in objects for block in _blocks_of(owner)):
        for user in (block.animation_data, *strips_of(block.animation_data)):
            if curves_of(user):
                first, last = user.action.frame_range
                fresh = Take(user.action.name, math.floor(first), math.ceil(last), user.action)
                takes.setdefault(user.action, fresh).slots.setdefault(block, slot_of(user))
    ordered = sorted(takes.values(), key=lambda take: (take.name, take.action.name_full))
    for before, take in pairwise(ordered):
        if take.action.name == before.action.name:
            take.name = take.action.name_full
    return ordered


def _blocks_of(owner: Any) -> Iterator[Any]:
    blocks = (owner, getattr(owner.data, "shape_keys", None))
    return (block for block in blocks if block is not None and block.animation_data is not None)


class Player:
    """Use it within `pose_kept`, whose stack is `undo`.

    An action plays alone. Other objects stand still, and bones that only other actions key are at rest.
    """

    def __init__(self, stage: Stage, undo: ExitStack, actions: Sequence[Take] = ()) -> None:
        self.instances = Instances(stage, "clean")
        self._stage = stage
        self._shown: tuple[Take | None, float | None] = None, None
        self._paths: dict[Any, set[str]] = {}
        self._base: dict[Any, list[Callable[[], bool]]] = {}
        if not actions:
            return
        stage.go_to(stage.scene.frame_start)
        for block in dict.fromkeys(block for take in actions for block in take.slots):
            self._silence(block, undo)
        self.show(actions[0], actions[0].first)
        self._base = {block: restorers_of(block, paths) for block, paths in self._paths.items()}

    def show(self, take: Take, frame: float) -> None:
        if (take, frame) == self._shown:
            return
        if take is not self._shown[0]:
            self._switch(self._shown[0], take)
        self._stage.go_to(frame)
        self.instances.forget()
        self._shown = take, frame

    def _silence(self, block: Any, undo: ExitStack) -> None:
        animation = block.animation_data
        if animation.use_tweak_mode:
            raise EditError(f"{block.name} is in NLA tweak mode; leave it to use one clip for each action")
        self._paths[block] = {curve.data_path for curve in played_curves(block)}
        assign_for_now(undo, animation, None)
        set_for_now(undo, animation, "use_nla", False)
        set_for_now(undo, animation, "action_influence", 1.0)
        set_for_now(undo, animation, "action_blend_type", "REPLACE")

    def _switch(self, old: Take | None, new: Take) -> None:
        for block in old.slots if old else ():
            assign(block.animation_data, None)
            for restore in self._base[block]:
                restore()
        for block, slot in new.slots.items():
            for bone in block.pose.bones if getattr(block, "pose", None) else ():
                for name, value in _AT_REST.items():
                    if bone.path_from_id(name) in self._paths[block]:
                        setattr(bone, name, value)
            assign(block.animation_data, new.action, slot)
