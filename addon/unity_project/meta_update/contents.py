"""What a model holds that Unity imports only with the right settings, such as the bones in a clip's mask."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...asset import Asset, Clip, ClipCurve
from ...asset.curves import changing
from ...asset.model import TRANSFORM_CHANNELS
from ...files.meta_text import Entry, quoted
from ...settings.options import MOST_WEIGHTS
from ..imported_model import ImportedModel

# A curve that varies by less than this, in its own unit, counts as still. Baking leaves such noise.
_STILL = 1e-3
_FROM_THIS_MODEL, _NO_MASK = "0", "3"


class Contents(NamedTuple):
    """Which kinds of data a model holds. The defaults are those of an empty file."""

    takes: bool = False
    motion: bool = False
    skins: bool = False
    shapes: bool = False
    shape_normals: bool = False
    posed_shapes: bool = False
    """Whether a shape rests at another weight than 0."""
    hidden_meshes: bool = False
    steps: bool = False
    most_weights: int = 0
    """The largest number of bones that move one vertex."""

    @classmethod
    def of(cls, asset: Asset) -> "Contents":
        curves = [curve for clip in asset.clips for curve in clip.curves]
        shapes = [shape for mesh in asset.meshes for shape in mesh.shapes]
        skins = [[bone.vertices[bone.weights > 0] for bone in mesh.skin] for mesh in asset.meshes if mesh.skin]
        most_weights = max((int(np.bincount(np.concatenate(skin)).max(initial=0)) for skin in skins), default=0)
        has_hidden_mesh = any(node.mesh is not None and not node.visible for node in asset.nodes)
        return cls(
            takes=bool(curves),
            motion=any(changing(clip.curves, _STILL) or changing(clip.appearance, _STILL) for clip in asset.clips),
            skins=bool(skins),
            shapes=bool(shapes),
            shape_normals=any(shape.normal_offsets.any() for shape in shapes),
            posed_shapes=any(shape.weight for shape in shapes),
            hidden_meshes=has_hidden_mesh or bool(asset.appearance_targets("visibility")),
            steps=any(map(_has_step, curves)),
            most_weights=min(most_weights, MOST_WEIGHTS),
        )

    def gains_clips_on(self, old: "Contents") -> bool:
        """Whether it has animation that `old` lacked. A still take, as other exporters write, is not motion."""
        return (self.takes and not old.takes) or (self.motion and not old.motion)


def moving_nodes(clip: Clip) -> set[int]:
    """The nodes whose position, rotation or scale changes in the clip."""
    return {curve.target for curve in changing(clip.curves, _STILL) if curve.channel in TRANSFORM_CHANNELS}


def _has_step(curve: ClipCurve) -> bool:
    return curve.holds is not None and bool(np.diff(curve.values)[curve.holds[:-1]].any())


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
