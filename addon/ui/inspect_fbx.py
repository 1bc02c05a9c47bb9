"""The panel Inspect an FBX, which shows the Transforms that Unity will make of any FBX."""

from dataclasses import dataclass, field
from typing import Any

import bpy

from ..blender.data.context import file_path
from ..convert.nodes import Node
from ..errors import FileError
from ..jobs.inspect_fbx import inspect_fbx
from ..report.wording import counted
from ..settings.meta import find_meta
from .common.base import Command, TrueUpListRow, WorkbenchPanel
from .common.state import unsaved
from .common.widgets import node_remarks, node_values, wrapped_label

_DEEPEST_INDENT = 8


@dataclass
class _Inspected:
    nodes: list[Node] = field(default_factory=list)


class TRUEUP_fbx(bpy.types.PropertyGroup):
    home = bpy.types.WindowManager, "trueup_fbx"
    title: bpy.props.StringProperty()
    rows: bpy.props.CollectionProperty(type=TrueUpListRow)
    index: bpy.props.IntProperty(name="Node", description="Click to see its Transform in Unity")


class TRUEUP_OT_inspect_fbx(Command):
    """Show the Transforms that Unity will make of a binary FBX from any exporter. Nothing is imported"""

    bl_idname = "trueup.inspect_fbx"
    bl_label = "Inspect FBX"
    filepath: bpy.props.StringProperty(subtype="FILE_PATH")
    filter_glob: bpy.props.StringProperty(default="*.fbx", options={"HIDDEN"})

    def invoke(self, context: Any, event: Any) -> set[Any]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Any) -> str:
        path, state = file_path(self.filepath), context.window_manager.trueup_fbx
        state.rows.clear()
        try:
            nodes = unsaved[_Inspected].nodes = inspect_fbx(path, {}).nodes
        except FileError as error:
            raise FileError(f"{path.name}: {error}") from error
        for node in nodes:
            state.rows.add().name = node.name
        meta = "its .meta" if find_meta(path) else "no .meta beside it"
        state.index, state.title = 0, f"{path.name}, with {meta}"
        return f"{path.name} has {counted(len(nodes), 'node')}"


class TRUEUP_UL_nodes(bpy.types.UIList):
    def draw_item(
        self, context: Any, layout: Any, _state: Any, _row: Any, _icon: Any, _data: Any, _name: Any, index: int
    ) -> None:
        node = unsaved[_Inspected].nodes[index]
        text = "   " * min(node.depth, _DEEPEST_INDENT) + node.name
        layout.label(text=text, icon="DOT" if node.certain else "QUESTION", translate=False)


class TRUEUP_PT_fbx(WorkbenchPanel):
    bl_label = "Inspect an FBX"
    bl_order = 10

    def draw(self, context: Any) -> None:
        state, nodes = context.window_manager.trueup_fbx, unsaved[_Inspected].nodes
        self.layout.operator("trueup.inspect_fbx", text="Choose a File…", icon="FILE_FOLDER")
        if not nodes or len(state.rows) != len(nodes):
            return
        wrapped_label(self.layout, context, state.title)
        self.layout.template_list("TRUEUP_UL_nodes", "", state, "rows", state, "index", rows=min(len(nodes), 6))
        node, box = nodes[state.index % len(nodes)], self.layout.box()
        node_values(box, node)
        for remark in node_remarks(node):
            wrapped_label(box, context, *remark)
