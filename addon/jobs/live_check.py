"""Checks keys as they are edited. It only reads: no frame is evaluated and nothing in the scene is set."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..blender.animation.keys.fingerprints import CurvesDigest, curve_digests, rotation_fingerprint, timing_fingerprint
from ..blender.animation.keys.tracks import ActionLayer, layers_of, unassigned_layers
from ..blender.data.actions import fitting_actions
from ..blender.data.context import SceneContext, source_of
from ..blender.data.transforms import rotation_property_of
from ..blender.edit.fix_blockers import FixBlockers
from ..blender.scope.export_filter import ExportFilter
from ..convert.snapshot import Source
from ..findings import Finding
from ..rules import Scope
from ..settings import Settings
from ..steps import Steps
from .check import run_checks
from .check.context import CheckContext, Focus
from .check.moments import merged_by_moment

_ActionKey = tuple[int, int | None]
_LayersByAction = dict[_ActionKey, list[ActionLayer]]
_Scopes = tuple[Scope, ...]

_OF_KEYS: _Scopes = ("keys", "motion")
_OF_LOOP: _Scopes = ("loop",)
_OF_MODE: _Scopes = ("mode",)


class _Task(NamedTuple):
    """The smallest piece that is checked by itself: the rules of some scopes, on one action and one bone."""

    scopes: _Scopes
    action: _ActionKey | None
    """None for all the actions of the object."""
    bone: str | None
    """None for the object itself."""


class _Result(NamedTuple):
    fingerprint: Hashable
    """A digest of all that the findings depend on. The task is due again once it changes."""
    findings: list[Finding]


@dataclass
class _Watched:
    """What is remembered of one object."""

    results: dict[_Task, _Result] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    digests: dict[Hashable, tuple[Hashable, dict[str | None, CurvesDigest]]] = field(default_factory=dict)
    """For each action, its version and the digests of its curves."""

    def list_findings(self, settings: Settings) -> None:
        merged = merged_by_moment(each for result in self.results.values() for each in result.findings)
        self.findings = settings.judged(dict.fromkeys(merged))


class LiveCheck:
    """Remembers the findings of each object, bone and action, and rechecks those whose keys have changed.

    It holds no Blender data, so it outlives an undo. The active action is read at each update, and any other only
    when its `version_of` has changed: a character may have dozens stashed.
    """

    def __init__(self, version_of: Callable[[Any], Hashable] = lambda _: object()) -> None:
        self._version_of = version_of
        self._watched: dict[Source, _Watched] = defaultdict(_Watched)

    def findings(self) -> list[Finding]:
        return [finding for watched in self._watched.values() for finding in watched.findings]

    def forget(self, source: Source) -> None:
        self._watched.pop(source, None)

    def restarted(self, objects: Iterable[Source], actions: Collection[int]) -> "LiveCheck":
        """A check that reads all curves anew, and knows only the results of these objects in these actions.

        `actions` has their `session_uid`. A result is still worked out again if its curves turn out to have changed.
        """
        check = LiveCheck(self._version_of)
        for source in self._watched.keys() & objects:
            results = self._watched[source].results.items()
            check._watched[source].results = {
                task: result for task, result in results if task.action and task.action[0] in actions
            }
        return check

    def steps(
        self,
        scene_context: SceneContext,
        settings: Settings,
        obj: Any,
        fix_blockers: FixBlockers | None = None,
        with_loops: bool = True,
    ) -> Steps[bool]:
        """Recheck what changed in an object and its bones. If it is stopped early, the finished tasks are kept.

        Objects that are checked in one go should share `fix_blockers`, which searches the whole file once.
        Judging a loop reads every curve, so `with_loops` can put that off. Returns whether nothing was put off.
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
        if not (changed := [task for task in due if with_loops or task.scopes != _OF_LOOP]):
            return not due
        context = yield from live_context(scene_context, settings, [obj], fix_blockers)
        for task in changed:
            yield "short"
            task_layers = layers[task.action] if task.action else context.played_layers(obj)
            focus = Focus.on_one(context, (obj, task.bone), task_layers)
            found, before = (yield from run_checks(context, focus, task.scopes)), results.get(task)
            results[task] = _Result(tasks[task], found)
            if found or (before and before.findings):
                watched.list_findings(settings)
        return changed == due

    def _tasks(
        self, scene_context: SceneContext, settings: Settings, obj: Any, layers: _LayersByAction, watched: _Watched
    ) -> Steps[dict[_Task, Hashable]]:
        """List the tasks of an object, each with a fingerprint of all that its findings depend on."""
        scene, animation = scene_context.scene, obj.animation_data
        drivers = [(curve.data_path, curve.mute) for curve in animation.drivers] if animation else []
        # Each export makes a new `old_files`, which equals no other.
        old_nodes = *settings.old_objects, *settings.old_bones
        shared = hash((replace(settings, old_files=None), old_nodes, scene.frame_start, scene.frame_end, *drivers))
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
                tasks[_Task(_OF_LOOP, action, None)] = timing, version
            for bone, curves in watched.digests[action][1].items():
                if (target := targets.get(bone)) is None:
                    continue
                fingerprint = tasks[_Task(_OF_KEYS, action, bone)] = timing, rotation_fingerprint(target, curves)
                if rotation_property_of(target.rotation_mode) not in curves.keyed:
                    of_mode = _Task(_OF_MODE, None, bone)
                    tasks[of_mode] = hash((tasks.get(of_mode), fingerprint))
        return tasks


def _layers_by_action(scene_context: SceneContext, settings: Settings, obj: Any, watched: _Watched) -> _LayersByAction:
    """The layers that the object plays or has stashed. An action with a finding is kept after it is unassigned."""
    layers: _LayersByAction = {}
    for layer in layers_of(obj, scene_context.scene, settings.takes_whole_actions):
        layers.setdefault(_action_key(layer), []).append(layer)
    faulty = {task.action for task, result in watched.results.items() if task.action and result.findings}
    if unassigned := faulty - layers.keys():
        fitting = unassigned_layers(obj, scene_context.scene, fitting_actions([obj])[obj])
        layers |= {_action_key(layer): [layer] for layer in fitting if _action_key(layer) in unassigned}
    return layers


def _action_key(layer: ActionLayer) -> _ActionKey:
    return layer.action.session_uid, layer.slot and layer.slot.handle


def live_context(
    scene_context: SceneContext, settings: Settings, objects: Sequence[Any], fix_blockers: FixBlockers | None = None
) -> Steps[CheckContext]:
    """A context for these objects alone. What takes long to work out on a large rig gets a separate step."""
    yield "short"
    # The objects that hang from the bones of a rig make a bone count, even if it deforms nothing.
    attached = [child for obj in objects if obj.pose for child in obj.children if child.parent_type == "BONE"]
    context = CheckContext(scene_context, settings, [*objects, *attached], fix_blockers)
    for name in ("snapshot", "model", "rotation_sources", "thresholds"):
        yield "short"
        getattr(context, name)
    yield "short"
    return context
