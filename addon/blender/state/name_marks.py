"""Lets dismissals follow an object, a bone or an action through a renaming.

A dismissal stores only names, so each of those carries a mark: a custom property with the name it was dismissed under.
A pointer from the scene would not do: it keeps a deleted object in the file, and cannot point at a bone.
"""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

import bpy

from ...settings.dismissals import Dismissal

_MARK = "_trueup_dismissed_as"


class NameMarks:
    """Reads the marks of the open file. Make a new one after any change to the file."""

    def __init__(self) -> None:
        self._bones: dict[Any, dict[str, Any]] = {}

    def followed(self, dismissal: Dismissal) -> Dismissal:
        """Return the dismissal with the names that its object, bone and action have now."""
        obj, action = self._objects.get(dismissal.object or ""), self._actions.get(dismissal.clip or "")
        bone = self._bones_of(obj).get(dismissal.bone) if obj and obj.pose and dismissal.bone else None
        return dismissal._replace(
            object=obj.name if obj else dismissal.object,
            bone=bone.name if bone else dismissal.bone,
            clip=action.name if action else dismissal.clip,
        )

    @cached_property
    def _objects(self) -> dict[str, Any]:
        return _by_mark(_oldest_first(bpy.data.objects))

    @cached_property
    def _actions(self) -> dict[str, Any]:
        return _by_mark(_oldest_first(bpy.data.actions))

    def _bones_of(self, rig: Any) -> dict[str, Any]:
        if rig not in self._bones:
            self._bones[rig] = _by_mark(bone for bone in rig.pose.bones if _MARK in bone)
        return self._bones[rig]


def mark_subjects(dismissals: Collection[Dismissal]) -> None:
    """Mark the objects, bones and actions that these dismissals name, and remove all other marks."""
    actions = {dismissal.clip for dismissal in dismissals}
    subjects = {(dismissal.object, dismissal.bone) for dismissal in dismissals}
    objects = {name for name, _ in subjects}
    for action in (action for action in bpy.data.actions if action.library is None):
        _set_mark(action, action.name in actions)
    for obj in (obj for obj in bpy.data.objects if obj.library is None and (obj.name in objects or obj.get(_MARK))):
        _set_mark(obj, obj.name in objects)
        for bone in obj.pose.bones if obj.pose else ():
            _set_mark(bone, (obj.name, bone.name) in subjects)


def _set_mark(subject: Any, is_dismissed: bool) -> None:
    if not is_dismissed:
        subject.pop(_MARK, None)
    elif subject.get(_MARK) != subject.name:
        subject[_MARK] = subject.name


def _oldest_first(data_blocks: Iterable[Any]) -> list[Any]:
    marked = (data_block for data_block in data_blocks if _MARK in data_block and data_block.library is None)
    return sorted(marked, key=lambda data_block: data_block.session_uid)


def _by_mark(marked: Iterable[Any]) -> dict[str, Any]:
    """Index by the marked name. A copy inherits the mark, so prefer what still has that name, or else the first."""
    found: dict[str, Any] = {}
    for subject in marked:
        if (name := str(subject[_MARK])) not in found or subject.name == name:
            found[name] = subject
    return found
