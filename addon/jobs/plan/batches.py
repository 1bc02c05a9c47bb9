"""Groups the targets of an export that one pass over the scene can write and prove."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from ...blender.scope.export_filter import skin_rigs
from ...settings import Settings
from ...settings.resolved import OldNode
from ...settings.targets import Target
from .export_plan import ExportPlan, PlannedModel


class TargetPlan(NamedTuple):
    """A target with its settings resolved and its objects divided among its files."""

    target: Target
    export: ExportPlan
    other_parts: list[Path]
    """Files that a split of other objects to the same path may have written. They do not count as left over."""


class Batch(NamedTuple):
    settings: Settings
    plans: list[TargetPlan]
    models: list[PlannedModel]


@dataclass
class _Group:
    plans: list[TargetPlan] = field(default_factory=list)
    skins_and_rigs: set[Any] = field(default_factory=set)
    old_nodes: dict[str, OldNode] = field(default_factory=dict)

    def has_room_for(self, skins_and_rigs: set[Any], old_nodes: Mapping[str, OldNode]) -> bool:
        """A pass reads each mesh only once, and knows one old node of each name."""
        agrees = all(self.old_nodes.get(name, node) == node for name, node in old_nodes.items())
        return agrees and self.skins_and_rigs.isdisjoint(skins_and_rigs)

    def as_batch(self) -> Batch:
        settings = self.plans[0].export.settings
        models = [model for plan in self.plans for model in plan.export.models]
        if settings.old_files and len(self.plans) > 1:
            old = replace(settings.old_files, objects=self.old_nodes)
            settings = replace(settings, old_files=old)
            models = [
                replace(model, scene_settings=settings, settings=replace(model.settings, old_files=old))
                for model in models
            ]
        return Batch(settings, self.plans, models)


def batches_of(plans: Iterable[TargetPlan], names_in_scene: Collection[str]) -> list[Batch]:
    """Group the targets that have the same settings. A split has a batch to itself."""
    by_settings: dict[object, list[_Group]] = {}
    for plan in plans:
        settings, skins_and_rigs = plan.export.settings, _skins_and_rigs(plan)
        key: object = plan.export.path
        if settings.split == "none" and (not settings.old_files or _old_file_is_plain(plan, names_in_scene)):
            key = replace(settings, importer_facts=None, old_files=None)
        groups = by_settings.setdefault(key, [])
        group = next((group for group in groups if group.has_room_for(skins_and_rigs, settings.old_objects)), None)
        if group is None:
            groups.append(group := _Group())
        group.plans.append(plan)
        group.skins_and_rigs |= skins_and_rigs
        group.old_nodes |= settings.old_objects
    return [group.as_batch() for groups in by_settings.values() for group in groups]


def _old_file_is_plain(plan: TargetPlan, names_in_scene: Collection[str]) -> bool:
    """Whether it holds just the target's objects, without bones, takes or instances.

    The old files of other targets then say nothing about this one, and it says nothing about them.
    """
    old, (model,) = plan.export.settings.old_files, plan.export.models
    if old is None or old.bones or old.takes or any(obj.is_instancer for obj in model.part.objects):
        return False
    names = {obj.name for obj in model.part.objects}
    others = old.objects.keys() - names
    return names <= old.objects.keys() and not any(name in names_in_scene or "|" in name for name in others)


def _skins_and_rigs(plan: TargetPlan) -> set[Any]:
    found = set()
    for obj in (obj for model in plan.export.models for obj in model.part.objects):
        rigs = skin_rigs(obj, "clean") if obj.modifiers else ()
        if rigs or obj.pose:
            found |= {obj, *rigs}
    return found
