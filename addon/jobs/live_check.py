"""Checks keys as they are edited. It only reads: no frame is evaluated and nothing in the scene is set."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ..blender.animation.keys.fingerprints import CurvesDigest, curve_digests, rotation_fingerprint, timing_fingerprint
from ..blender.animation.keys.tracks import ActionLayer, NodeRef, layers_of, unassigned_layers
from ..blender.data.actions import fitting_actions
from ..blender.data.context import SceneContext, source_of
from ..blender.data.transforms import rotation_property_of
from ..blender.edit.fix_blockers import FixBlockers
from ..blender.scope.export_filter import ExportFilter
from ..convert.snapshot import Source
from ..findings import Finding
from ..settings import Settings
from ..steps import Steps
from .check.context import CheckContext
from .check.keys import Detection, key_findings
from .check.loops import loop_findings
from .check.moments import merged_by_moment
from .check.unplayed import unplayed_findings
from .check.values import non_finite_nodes

if TYPE_CHECKING:
    import bpy

_LayersByAction = dict[Hashable, list[ActionLayer]]


class _Task(NamedTuple):
    """The smallest piece that is checked by itself. A loop has no one bone, and unplayed keys no one action."""

    rule: Literal["motion", "loop", "unplayed"]
    action: Hashable
    bone: str | None


class _Result(NamedTuple):
    fingerprint: Hashable
    detections: list[Detection]
    """Without their Blender data."""


@dataclass
class _Watched:
    """What is remembered of one object."""

    results: dict[_Task, _Result] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    digests: dict[Hashable, tuple[Hashable, dict[str | None, CurvesDigest]]] = field(default_factory=dict)
    """For each action, its version and the digests of its curves."""

    def list_findings(self, settings: Settings) -> None:
        merged = merged_by_moment(each for result in self.results.values() for each in result.detections)
        self.findings = settings.judged(dict.fromkeys(detection.finding for detection in merged))


class LiveCheck:
    """Remembers the findings of each object, bone and action, and rechecks those whose keys have changed.

    It holds no Blender data, so it outlives an undo. The active action is read at each update, and any other only
    when its `version_of` has changed: a character may have dozens stashed.
    """

    def __init__(self, version_of: Callable[["bpy.types.Action"], Hashable] = lambda _: object()) -> None:
        self._version_of = version_of
        self._watched: dict[Source, _Watched] = defaultdict(_Watched)

    def findings(self) -> list[Finding]:
        return [finding for watched in self._watched.values() for finding in watched.findings]

    def forget(self, source: Source) -> None:
        self._watched.pop(source, None)

    def steps(
        self,
        scene_context: SceneContext,
        settings: Settings,
        obj: "bpy.types.Object",
        fix_blockers: FixBlockers | None = None,
        with_loops: bool = True,
    ) -> Steps[bool]:
        """Recheck what changed in an object and its bones. What was done by the last step that ran is kept.

        Objects that are checked in one go should share `fix_blockers`, which searches the whole file once.
        A loop's seam takes every curve to judge, so it can be put off. Returns whether nothing was put off.
        """
        if not ExportFilter(scene_context, settings).is_exported(obj, is_named=True):
            self.forget(source_of(obj))
            return True
        watched = self._watched[source_of(obj)]
        layers = _layers_by_action(scene_context, settings, obj, watched)
        tasks = yield from self._tasks(scene_context, settings, obj, layers, watched)
        results = watched.results = {task: result for task, result in watched.results.items() if task in tasks}
        watched.list_findings(settings)
        due = [task for task in tasks if task not in results or results[task].fingerprint != tasks[task]]
        if not (changed := [task for task in due if with_loops or task.rule != "loop"]):
            return not due
        context = yield from live_context(scene_context, settings, [obj])
        context.fix_blockers = fix_blockers or context.fix_blockers
        sources = context.rotation_sources
        every_layer = context.all_layers(obj) if any(task.rule == "unplayed" for task in changed) else []
        for task in changed:
            yield "short"
            node_ref, before = (obj, task.bone), results.get(task)
            _narrow(context, node_ref, layers[task.action] if task.action else every_layer)
            if task.rule == "loop":
                found: Iterable[Detection] = yield from loop_findings(context)
            else:
                found = _detect(context, task, node_ref) if node_ref in sources else ()
            results[task] = _Result(tasks[task], list(_detached(found)))
            if results[task].detections or (before and before.detections):
                watched.list_findings(settings)
        return changed == due

    def _tasks(
        self, scene_context: SceneContext, settings: Settings, obj: Any, layers: _LayersByAction, watched: _Watched
    ) -> Steps[dict[_Task, Hashable]]:
        """Each with a fingerprint of all that its findings depend on."""
        scene, animation = scene_context.scene, obj.animation_data
        drivers = [(curve.data_path, curve.mute) for curve in animation.drivers] if animation else []
        shared = hash((settings, scene.frame_start, scene.frame_end, *drivers))
        targets = {None: obj, **(obj.pose.bones if obj.pose else {})}
        tasks: dict[_Task, Hashable] = {}
        for action, (first, *others) in layers.items():
            # Renaming a bone rewrites its curves in every action.
            version = self._version_of(first.action), hash(tuple(targets))
            is_active = animation and animation.action == first.action
            if is_active or action not in watched.digests or watched.digests[action][0] != version:
                yield "long"
                watched.digests[action] = version, curve_digests(first)
                yield "short"
            timing = hash((shared, *map(timing_fingerprint, (first, *others))))
            if first.action.use_cyclic:
                tasks[_Task("loop", action, None)] = timing, version
            for bone, curves in watched.digests[action][1].items():
                if (target := targets.get(bone)) is None:
                    continue
                fingerprint = tasks[_Task("motion", action, bone)] = timing, rotation_fingerprint(target, curves)
                if rotation_property_of(target.rotation_mode) not in curves.keyed:
                    unplayed = _Task("unplayed", None, bone)
                    tasks[unplayed] = hash((tasks.get(unplayed), fingerprint))
        return tasks


def _layers_by_action(
    scene_context: SceneContext, settings: Settings, obj: "bpy.types.Object", watched: _Watched
) -> _LayersByAction:
    """Those that the object plays or has stashed. An action that has a finding stays after it is unassigned."""
    layers: _LayersByAction = {}
    for layer in layers_of(obj, scene_context.scene, settings.takes_whole_actions):
        layers.setdefault(_action_key(layer), []).append(layer)
    faulty = {task.action for task, result in watched.results.items() if task.action and result.detections}
    if unassigned := faulty - layers.keys():
        fitting = unassigned_layers(obj, scene_context.scene, fitting_actions([obj])[obj])
        layers |= {_action_key(layer): [layer] for layer in fitting if _action_key(layer) in unassigned}
    return layers


def _action_key(layer: ActionLayer) -> Hashable:
    return layer.action.session_uid, layer.slot and layer.slot.handle


def live_context(scene_context: SceneContext, settings: Settings, objects: Sequence[Any]) -> Steps[CheckContext]:
    """A context for these objects alone. What takes long to work out on a large rig gets a step of its own."""
    yield "short"
    context = CheckContext(
        scene_context, settings, [*objects, *(each for obj in objects for each in _attachments(obj))]
    )
    for name in ("snapshot", "model", "rotation_sources", "thresholds"):
        yield "short"
        getattr(context, name)
    yield "short"
    return context


def _attachments(obj: "bpy.types.Object") -> list["bpy.types.Object"]:
    """A bone that deforms nothing still counts if something hangs from it."""
    return [child for child in obj.children if child.parent_type == "BONE"] if obj.pose else []


def _narrow(context: CheckContext, node_ref: NodeRef, layers: list[ActionLayer]) -> None:
    """Have the rules see only one object or bone, in these layers."""
    context.rotation_sources, context.blocks = {node_ref: None}, {node_ref[0]: node_ref[0]}
    context.all_layers = cache(lambda _: list(filter(context.written.plays, layers)))
    context.layers = cache(lambda _: [layer for layer in layers if layer.is_assigned])


def _detect(context: CheckContext, task: _Task, node_ref: NodeRef) -> Iterable[Detection]:
    if task.rule == "unplayed":
        return unplayed_findings(context)
    broken = non_finite_nodes(context)
    return [Detection.plain(node_ref, broken[node_ref])] if node_ref in broken else key_findings(context, broken)


def _detached(detections: Iterable[Detection]) -> Iterator[Detection]:
    return (Detection((None, each.node_ref[1]), each.fault, each.finding) for each in detections)
