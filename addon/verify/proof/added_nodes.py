"""Places the nodes that only the file has, so that their children can be judged below them."""

import numpy as np

from ...unity import batch
from ...unity.batch.arrays import Flags, Floats, Indices


def with_added_nodes(wanted: Floats, actual: Floats, parents: Indices, is_added: Flags) -> Floats:
    """Blender's (F, N, 4, 4) world matrices, with each added node where its own values put it below its parent.

    Its parent may stand elsewhere in the file, having lost a skew, and that is no fault of what hangs below.
    """
    wanted = wanted.copy()
    for node in np.flatnonzero(is_added).tolist():
        wanted[:, node] = actual[:, node]
        if (parent := parents[node]) >= 0:
            undo = batch.inverse(actual[:, parent])
            is_solid = undo.any(axis=(1, 2))
            wanted[is_solid, node] = (wanted[:, parent] @ undo @ actual[:, node])[is_solid]
    return wanted
