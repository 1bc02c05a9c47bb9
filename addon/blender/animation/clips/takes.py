"""The takes that a scene offers: its timeline, its actions and its NLA strips, and what the timeline plays of those."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import bpy

from ....settings.clip_list import OLD_TIMELINE_NAME
from ...data.actions import curves_of, fitting_actions, slot_of, slots_in, strips_of
from ...data.context import SceneContext
from ...data.nla import has_transitions, playing_tracks, playing_users
from ...data.objects import shape_key_set
from ..dependencies.movers import Movers
from ..keys.curves import read_curve, refuse_too_long
from ..keys.timeline import comes_or_goes, is_altered, playing_curves, playing_layers, plays_whole
from ..keys.tracks import ActionLayer, layers_of


@dataclass(eq=False)
class Take:
    """One animation to write: the timeline, an action, or the NLA strips of one name."""

    name: str
    first: int
    last: int
    """`first` and `last` are scene frames, which differ from an action's frames under Time Stretching."""
    action: Any = None
    slots: dict[Any, Any] = field(default_factory=dict)
    """The objects and shape keys that play the action, each with its slot."""
    strips: dict[Any, Any] = field(default_factory=dict)
    """The objects and shape keys that play a strip, each with that strip."""
    loop: bool = False
    root_motion: bool = False
    chosen_loop: bool | None = None
    """What the artist said about looping, in the clip list or by Cyclic Animation. None where `loop` is a guess."""
    playing_along: tuple[Any, ...] = ()
    """The data-blocks that go on playing what they play on the timeline during this take."""
    other_actions: dict[Any, Any] = field(default_factory=dict)
    """The data-blocks among `slots` that play another action than `action`, as happens in an imported take."""
    zero: int | None = None
    """The frame at the file's time zero, where an old file has decided that."""

    @property
    def data_blocks(self) -> list[Any]:
        """The objects and shape keys that the take animates. The timeline's take lists none."""
        return [*self.slots, *self.strips]

    @property
    def actions(self) -> list[Any]:
        """The actions that the take plays. A meta strip has no action, and gives None."""
        if self.slots:
            return [self.action, *self.other_actions.values()]
        return [strip.action for strip in self.strips.values()]

    def action_of(self, data_block: Any) -> Any:
        """The action that one of `slots` plays."""
        return self.other_actions.get(data_block, self.action)

    @property
    def is_timeline(self) -> bool:
        return not (self.slots or self.strips)

    @property
    def frames(self) -> range:
        refuse_too_long(self.name, self.first, self.last)
        return range(self.first, self.last + 1)

    def seconds(self, frame: Any, rate: float) -> Any:
        """The time of a scene frame in the file. As in Blender's files, every take but the timeline starts at zero."""
        if self.zero is not None:
            return (frame - self.zero) / rate
        if self.is_timeline and self.name != OLD_TIMELINE_NAME:
            return frame / rate
        return (frame - self.first) / rate


class TakeSources:
    """The actions and strips that can move some objects, as takes in the scene's frames. It evaluates nothing."""

    def __init__(self, scene: Any, objects: Iterable[bpy.types.Object]) -> None:
        self.scene, self.objects, self.timeline = scene, list(objects), TimelineContents(scene)
        self.inside = dict.fromkeys(animation_sources(self.objects))
        """The objects, their shape keys and the rigs that their bones follow."""
        self.outside = self.timeline.movers.outside(self.inside)
        """What moves the objects without being one of them: a parent that is left out, an IK target, a light."""
        self.data_blocks = self.inside | dict.fromkeys(self.outside)

    @cached_property
    def all_actions(self) -> dict[str, Take]:
        """A take for every action that fits the objects, by name, even if it is neither active nor in the NLA."""
        return self._by_name(_action_takes(self.objects, with_unplayed=True, outside=self.outside))

    @cached_property
    def assigned_actions(self) -> dict[str, Take]:
        """A take for each action that is active or in an NLA strip, by name."""
        return self._by_name(_action_takes(self.objects, outside=self.outside))

    @cached_property
    def action_counts(self) -> Counter[Any]:
        """How many actions each data-block has."""
        return Counter(data_block for take in self.all_actions.values() for data_block in take.data_blocks)

    @cached_property
    def strips(self) -> dict[str, Take]:
        return self._by_name(strip_takes(self.objects, self.outside))

    def action_on(self, obj: Any, action: Any, slot: Any) -> Take:
        """A take in which one object plays one slot of an action."""
        return self._in_scene_frames(_take_of(action, action.name, {obj: slot}))

    def _by_name(self, takes: Iterable[Take]) -> dict[str, Take]:
        return {take.name: self._in_scene_frames(take) for take in takes}

    def _in_scene_frames(self, take: Take) -> Take:
        old, new = self.scene.render.frame_map_old, self.scene.render.frame_map_new
        return replace(take, first=math.floor(take.first * new / old), last=math.ceil(take.last * new / old))


def timeline(scene_context: SceneContext) -> Take:
    return Take(scene_context.scene.name, scene_context.scene.frame_start, scene_context.scene.frame_end)


def _action_takes(
    objects: Iterable[bpy.types.Object], with_unplayed: bool = False, outside: Sequence[Any] = ()
) -> list[Take]:
    """A take for each action that these objects play or have in their NLA, and if asked each that fits them.

    Where an action has several slots for one object, each further slot is a take too, named `Action_Slot`.
    """
    data_blocks, outsiders = animation_sources(objects), set(outside)
    uses = [
        (data_block, user.action, slot_of(user))
        for data_block in (*data_blocks, *outside)
        for user in _users_of(data_block, is_outside=data_block in outsiders)
        if curves_of(user)
    ]
    if with_unplayed:
        fitting = fitting_actions(data_blocks, with_orphans=True)
        uses += [(data_block, action, slot) for data_block, actions in fitting.items() for action, slot in actions]
    slots: dict[Any, dict[Any, set[Any]]] = defaultdict(lambda: defaultdict(set))
    for data_block, action, slot in uses:
        slots[action][data_block].add(slot)
    takes: dict[str, Take] = {}
    for action in sorted(slots, key=lambda action: (slots[action].keys() <= outsiders, action.name_full)):
        name = action.name_full if action.name in takes else action.name
        for data_block, used_slots in slots[action].items():
            main, *further = _in_order(used_slots, action, data_block)
            takes.setdefault(name, _take_of(action, name, {})).slots[data_block] = main
            for slot in further:
                longer = f"{name}_{slot.name_display}"
                while longer in bpy.data.actions:
                    longer += "_"
                takes.setdefault(longer, _take_of(action, longer, {})).slots[data_block] = slot
    return sorted(takes.values(), key=lambda take: take.name)


def _users_of(data_block: Any, is_outside: bool) -> list[Any]:
    """The animation data and the strips whose actions become takes.

    Of a rig that is not exported only what plays counts, so that a sword does not get every clip of the hand that holds
    it.
    """
    if (animation := data_block.animation_data) is None:
        return []
    if is_outside and getattr(data_block, "pose", None):
        return playing_users(animation)
    return [animation, *strips_of(animation)]


def _in_order(slots: set[Any], action: Any, data_block: Any) -> list[Any]:
    """Sort slots: the one that is named after the data-block first, and the others in the action's order."""
    if len(slots) == 1:
        return list(slots)
    return sorted(
        (slot for slot in slots_in(action) if slot in slots), key=lambda slot: slot.name_display != data_block.name
    )


def _take_of(action: Any, name: str, slots: dict[Any, Any]) -> Take:
    first, last = action.frame_range
    cyclic = action.use_cyclic
    return Take(name, math.floor(first), math.ceil(last), action, slots, loop=cyclic, chosen_loop=cyclic or None)


def strip_takes(objects: Iterable[bpy.types.Object], outside: Sequence[Any] = ()) -> list[Take]:
    """A take for each name among the NLA strips of these objects, muted ones too."""
    takes: dict[str, Take] = {}
    data_blocks = dict.fromkeys(animation_sources(objects))
    for data_block in (*data_blocks, *outside):
        for track in data_block.animation_data.nla_tracks if data_block.animation_data else ():
            for strip in (strip for strip in track.strips if strip.type in ("CLIP", "META")):
                first, last = math.floor(strip.frame_start + 1e-3), math.ceil(strip.frame_end - 1e-3)
                loop = bool(strip.action and strip.action.use_cyclic)
                take = takes.setdefault(strip.name, Take(strip.name, first, last, loop=loop, chosen_loop=loop or None))
                if data_block in data_blocks or data_blocks.keys().isdisjoint(take.strips):
                    take.first, take.last = min(take.first, first), max(take.last, last)
                take.strips.setdefault(data_block, strip)
    return sorted(takes.values(), key=lambda take: take.name)


def animation_sources(objects: Iterable[bpy.types.Object]) -> list[Any]:
    """The data-blocks whose actions belong to these objects: the objects, the rigs they follow, and shape keys."""
    found = dict.fromkeys(objects)
    pending = [obj for obj in found if obj.pose]
    while pending:
        followed = [rig for rig in dict.fromkeys(_followed_rigs(pending.pop())) if rig not in found]
        found |= dict.fromkeys(followed)
        pending += followed
    keys = map(shape_key_set, found)
    return [*found, *dict.fromkeys(key for key in keys if key is not None)]


def _followed_rigs(rig: Any) -> Iterator[Any]:
    for bone in rig.pose.bones:
        for constraint in bone.constraints:
            for holder in getattr(constraint, "targets", [constraint]) if constraint.enabled else ():
                if (target := getattr(holder, "target", None)) is not None and target.pose:
                    yield target


class TimelineContents:
    """Tells what the scene's frame range plays. It only reads curves, so a panel may use it."""

    def __init__(self, scene: Any) -> None:
        self._scene, self.movers = scene, Movers(scene)
        remap = scene.render.frame_map_old / scene.render.frame_map_new
        self._frames = scene.frame_start * remap, scene.frame_end * remap
        """The scene's frame range in the time of actions and strips, which differs under Time Stretching."""
        self._playing = cache(self._playing_layers)

    def plays_whole(self, data_block: Any, action: Any, slot: Any) -> bool:
        """Whether the timeline shows all of an action's motion on this data-block, just as it was keyed."""
        layers = self._playing(data_block)
        of_action = (layer for layer in layers if (layer.action, layer.slot) == (action, slot))
        return any(plays_whole(layer, layers, self._scene.frame_start, self._scene.frame_end) for layer in of_action)

    def shows_more(
        self,
        data_blocks: Collection[Any],
        held: Collection[Any],
        unwanted: Collection[Any],
        known: Collection[Any] = (),
    ) -> bool:
        """Whether the timeline moves these data-blocks in a way that the other clips do not.

        `held` has the actions and strips that those clips play, one at a time. `unwanted` has the actions that the
        artist has unticked. `known` has those of the old file, which has done without a take that plays them together.
        """
        layers = [
            layer for layer in self.moving_layers(data_blocks) if layer.action not in unwanted or layer.user in held
        ]
        if any(layer.user not in held and layer.action not in held for layer in layers):
            return True
        if self.movers.moves_without_keys(data_blocks):
            return True
        if all(layer.action in known for layer in layers):
            return False
        if any(layer.user not in held and self._differs_from_its_clip(layer) for layer in layers):
            return True
        # A clip plays its action on all its objects in step.
        starts = {(layer.obj, layer.action): layer.offset for layer in reversed(layers)}
        shown = {use.user.name if use.user in held else (use.action, starts[use.obj, use.action]) for use in layers}
        return len(shown) > 1

    def moving_layers(self, data_blocks: Iterable[Any]) -> Iterator[ActionLayer]:
        """The active actions and the strips by which the timeline moves these data-blocks."""
        for data_block in data_blocks:
            for layer in self._playing(data_block):
                is_passing = comes_or_goes(layer, *self._frames)
                curves = (curve for curve in playing_curves(layer) if is_passing or not read_curve(curve).is_flat)
                if any(self.movers.can_change_clips(data_block, curve.data_path) for curve in curves):
                    yield layer

    def _differs_from_its_clip(self, layer: ActionLayer) -> bool:
        """Whether the timeline blends or retimes an action, or plays its curves beyond their keys."""
        if is_altered(layer) or has_transitions(playing_tracks(layer.obj.animation_data)):
            return True
        first, last = (layer.offset + layer.stretch * end for end in layer.action.frame_range)
        runs_longer = self._scene.frame_start < first or last < self._scene.frame_end
        return runs_longer and not layer.action.use_frame_range and any(map(_goes_on, playing_curves(layer)))

    def _playing_layers(self, data_block: Any) -> list[ActionLayer]:
        return playing_layers(layers_of(data_block, self._scene), *self._frames)


def _goes_on(fcurve: Any) -> bool:
    """Whether a curve has new values beyond its keys, as it has with Noise or with linear extrapolation."""
    if any(modifier.type not in ("CYCLES", "LIMITS", "STEPPED") and not modifier.mute for modifier in fcurve.modifiers):
        return True
    return fcurve.extrapolation == "LINEAR" and not read_curve(fcurve).is_flat
