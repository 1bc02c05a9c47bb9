"""What the rewrite needs to know about each exported node, beyond its transform."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from ..fbx.rewrite import LENS, Donor
from ..unity.batch.arrays import Floats
from .members import skin_rigs
from .reader import Reader

Dials = dict[tuple[int, str], Callable[[], float]]


def donors_of(
    reader: Reader, world: Floats, number_of: Callable[[Any, str | None], int], hidden: Collection[Any]
) -> list[Donor]:
    """One for each exported row. `world` has all of the reader's rows."""
    rigs = {owner: world[row] for row, (owner, bone) in enumerate(reader.targets) if bone is None and owner.pose}
    donors = []
    for row in reader.exported_rows:
        item, (owner, bone) = reader.items[row], reader.targets[row]
        own = item.source is not None
        donor = Donor(number_of(owner, bone), own, bone is not None or owner not in hidden, world[row])
        if bone is not None and own:
            rest = owner.data.bones[bone]
            donor = donor._replace(bind=rigs[owner] @ np.array(rest.matrix_local, np.float64), deforms=rest.use_deform)
            donor = donor._replace(rig=number_of(owner, None))
        elif item.kind == "mesh":
            bound = [rig for rig in skin_rigs(owner, "clean") if rig in rigs] if item.skinned else []
            donor = donor._replace(
                rig=number_of(bound[0], None) if bound else None, masks=_masks(owner), data=owner.data.session_uid
            )
        donors.append(donor)
    return donors


def dials_of(reader: Reader) -> Dials:
    """Shape keys in percent and focal lengths, by their place among the exported rows and their name."""
    dials: Dials = {}
    for place, row in enumerate(reader.exported_rows):
        owner, kind = reader.targets[row][0], reader.items[row].kind
        if kind == "camera":
            dials[place, LENS] = lambda camera=owner.data: camera.lens  # type: ignore[misc]
        for key in _shape_keys(owner) if kind == "mesh" else ():
            dials[place, key.name] = lambda key=key: 0.0 if key.mute else 100 * key.value  # type: ignore[misc]
    return dials


def _shape_keys(owner: Any) -> list[Any]:
    keys = owner.data.shape_keys if owner.type == "MESH" else None
    return keys.key_blocks[1:] if keys else []


def _masks(owner: Any) -> frozenset[str]:
    return frozenset(key.name for key in _shape_keys(owner) if key.vertex_group in owner.vertex_groups)
