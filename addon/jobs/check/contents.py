"""Finds helpers that would be exported, and names that several nodes of a file would share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Protocol

from ... import rules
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
    # An artist who exports nothing but helpers means to.
    if None not in kinds.values():
        return
    for obj, kind in kinds.items():
        rule = rules.HELPER_EXPORTED
        if kind == "cutter" and not obj.hide_viewport:
            message = (
                f"{obj.name} is a boolean cutter of {helpers.targets[obj].name}, and shows in Unity as a solid mesh."
            )
            rule = rule.advising(f"{rule.advice} It still cuts.", rule.remedy)
        elif kind == "metarig":
            message = f"{obj.name} is a metarig that deforms nothing, and arrives in Unity as a second skeleton."
        else:
            continue
        if obj.library:
            rule = rule.advising(f"Leave it out of exports in {obj.library.name}, which it is linked from.")
        yield replace(rule.finding(message, obj.name), _library=source_of(obj).library)


def duplicate_names(
    nodes: Iterable[_NamedNode], parents: Iterable[int], settings: Settings, file_name: str = "the file"
) -> Iterator[Finding]:
    """Find the names that Unity may change because several nodes have them.

    Since Unity 2021.2 a new model renames only siblings, but only the model's `.meta` can tell that it does.
    """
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
            yield rules.DUPLICATE_NAME.finding(message, name)
    if bones := [name for name, kinds in repeated.items() if set(kinds) == {"bone"}]:
        what = "a bone" if len(bones) == 1 else "bones"
        message = f"Several rigs in {file_name} have {what} called {names_text(bones, 3)}, so Unity may rename some."
        advice = "Export each rig to a separate file, or rename the bones."
        yield rules.DUPLICATE_NAME.graded("note").advising(advice).finding(message)
