"""A clip's mask. Without one that lists them, a Humanoid's clip loses the motion of all bones that are not human."""

from collections.abc import Iterable

from ...asset import Clip
from ..imported_model import ImportedModel
from ..meta_text import Entry, quoted
from .contents import moving_nodes

_FROM_THIS_MODEL, _NO_MASK = "0", "3"


def has_no_mask(entry: Entry) -> bool:
    return entry.text("maskType") == _NO_MASK


def write_whole_mask(model: ImportedModel, entry: Entry) -> None:
    model.meta.document.set(entry, "maskType", _FROM_THIS_MODEL)
    model.meta.document.set_items(entry, "transformMask", _rows(["", *model.paths]))


def add_new_nodes(model: ImportedModel, entry: Entry, old_paths: Iterable[str]) -> None:
    """Turn on the nodes that the model has gained, in a mask that was made from it."""
    rows = entry.items("transformMask")
    if rows and entry.text("maskType") == _FROM_THIS_MODEL:
        known = {*old_paths, *(row.text("path") for row in rows)}
        added = _rows(path for path in model.paths if path not in known)
        model.meta.document.set_items(entry, "transformMask", [*rows, *added])


def extra_moving_bones(model: ImportedModel, clip: Clip) -> set[str]:
    """The nodes that move in a Humanoid's clip and that only a mask keeps: a tail, hair, a twist bone or a prop."""
    if not model.meta.facts.is_humanoid:
        return set()
    extra = moving_nodes(clip)
    for bone in model.meta.human.values():
        node = model.node_named.get(bone, -1)
        while node >= 0:
            extra.discard(node)
            node = model.parents[node]
    return {model.names[node] for node in extra}


def _rows(paths: Iterable[str]) -> list[str]:
    return [f"- path: {quoted(path)}\n  weight: 1" for path in dict.fromkeys(paths)]
