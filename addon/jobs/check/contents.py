"""Findings about what a file would hold: `helper-exported` and `duplicate-name`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

from ...blender.data.context import SceneContext, source_of
from ...blender.scope.export_filter import improves_on_stock
from ...blender.scope.helpers import Helpers
from ...findings import Finding, names_text
from ...settings import Settings


class _NamedNode(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def kind(self) -> str: ...


def helper_findings(scene_context: SceneContext, settings: Settings, objects: Sequence[Any]) -> Iterator[Finding]:
    """The helpers that an export takes all the same, because they are selected or the old file holds them."""
    helpers = Helpers(scene_context)
    kinds = {obj: helpers.kind_of(obj) for obj in objects} if improves_on_stock(settings) else {}
    # A file of nothing but helpers was asked for.
    for obj, kind in kinds.items() if None in kinds.values() else ():
        if kind == "cutter" and not obj.hide_viewport:
            message = (
                f"{obj.name} is a boolean cutter of {helpers.targets[obj].name}, and shows in Unity as a solid mesh."
            )
            fix = "Leave it out of exports. It still cuts."
        elif kind == "metarig":
            message = f"{obj.name} is a metarig that deforms nothing, and arrives in Unity as a skeleton of its own."
            fix = "Leave it out of exports."
        else:
            continue
        if obj.library:
            fix = f"Leave it out of exports in {obj.library.name}, which it is linked from."
        yield Finding(
            "helper-exported",
            "warning",
            obj.name,
            None,
            None,
            message,
            fix,
            _remedy=None if obj.library else "leave-out",
            _library=source_of(obj).library,
        )


def duplicate_names(
    nodes: Iterable[_NamedNode], parents: Iterable[int], settings: Settings, file_name: str = "the file"
) -> Iterator[Finding]:
    """Since Unity 2021.2 a new model renames only siblings, but without its `.meta` that cannot be told."""
    facts = settings.importer_facts
    only_siblings = facts is not None and facts.name_collision_strategy == 1 and not facts.is_humanoid
    groups = defaultdict(list)
    for node, parent in zip(nodes, parents, strict=True):
        groups[node.name, parent if only_siblings else None].append(node.kind)
    repeated = {name: kinds for (name, _), kinds in groups.items() if len(kinds) > 1}
    for name, kinds in repeated.items():
        if set(kinds) != {"bone"}:
            holders = "a bone and an object" if "bone" in kinds else "several objects"
            message = f"{name} is the name of {holders}, so Unity may rename one to {name} 1."
            yield Finding("duplicate-name", "warning", name, None, None, message, "Rename the object.")
    if bones := [name for name, kinds in repeated.items() if set(kinds) == {"bone"}]:
        message = f"Several rigs in {file_name} have a bone called {names_text(bones, 3)}, so Unity may rename some."
        fix = "Export each rig to a file of its own, or rename the bones."
        yield Finding("duplicate-name", "note", None, None, None, message, fix)
