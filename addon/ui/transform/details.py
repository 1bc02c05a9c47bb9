"""The Workbench's panels for the quaternion, the matrix and the rest of the selection."""

from typing import Any

import numpy as np

from ...unity import batch
from ..common.base import SidebarPanel, registrar
from ..common.effective import effective_settings
from ..common.selection import selection
from ..common.widgets import node_values, number_rows
from .fields import in_world
from .panel import KIND_ICONS


class TRUEUP_PT_more(SidebarPanel):
    bl_label = "Quaternion and Matrix"
    bl_parent_id = "TRUEUP_PT_workbench"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not selection(context).math_disabled_reason

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        rotation = _rotation(context)
        angle_axis = np.append(*batch.quaternion_to_angle_axis(np.round(rotation, 7)))
        number_rows(layout, [rotation], 4, "XYZW")
        number_rows(layout, [angle_axis.tolist()], 3, ("Angle", "Axis X", "Axis Y", "Axis Z"))
        number_rows(layout, shown_matrix(context).tolist())


def _rotation(context: Any) -> tuple[float, ...]:
    node = selection(context).node
    return node.rotation if in_world(context) else node.local_rotation


def shown_matrix(context: Any) -> Any:
    hierarchy, row = (view := selection(context).view).hierarchy, view.hierarchy.row_of[selection(context).active]
    return (
        hierarchy.world[0][row]
        if in_world(context)
        else batch.trs(hierarchy.positions[row], hierarchy.rotations[row], hierarchy.scales[row])
    )


class TRUEUP_PT_others(SidebarPanel):
    bl_label = "Also Selected"
    bl_parent_id = "TRUEUP_PT_workbench"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return selection(context).count > 1 and not effective_settings(context.scene).problem

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        chosen = selection(context)
        for node in chosen.others.nodes.values():
            box = layout.box().column(align=True)
            title, icon = (
                (node.name, KIND_ICONS[node.kind]) if node.certain else (f"{node.name} (not certain)", "QUESTION")
            )
            box.label(text=title, icon=icon, translate=False)
            node_values(box, node, in_world(context))
        if more := chosen.count - 1 - len(chosen.others.nodes):
            layout.label(text=f"And {more:,} more")


register, unregister = registrar(TRUEUP_PT_more, TRUEUP_PT_others)
