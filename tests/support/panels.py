"""Draws panels into a real layout, which Blender can make without a window."""

import bpy


class _Drawn:
    """Stands for a panel, which Python cannot instantiate."""

    def __init__(self, kind, layout):
        self.layout, self._kind = layout, kind

    def __getattr__(self, name):
        return getattr(self._kind, name)


def our_panels():
    names = (name for name in dir(bpy.types) if name.startswith("TRUEUP_PT_"))
    return [getattr(bpy.types, name) for name in names]


def in_sidebar():
    """For `with`. A list cannot be drawn outside a region."""
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    region = next(region for region in area.regions if region.type == "WINDOW")
    return bpy.context.temp_override(window=window, area=area, region=region)


def new_layout():
    return bpy.context.window_manager.popover_begin__internal().layout


def draw(kinds, layout):
    for kind in kinds:
        if not hasattr(kind, "poll") or kind.poll(bpy.context):
            for name in ("draw_header", "draw"):
                if hasattr(kind, name):
                    getattr(kind, name)(_Drawn(kind, layout.column()), bpy.context)


def said(*names):
    """All the text in the panels with these names, or in every panel."""

    def texts(item):
        yield item.get("draw_string", "")
        for inner in item.get("items", ()):
            yield from texts(inner)

    bpy.context.view_layer.update()
    with in_sidebar():
        layout = new_layout()
        draw([getattr(bpy.types, f"TRUEUP_PT_{name}") for name in names] or our_panels(), layout)
    return " ".join(filter(None, texts(layout.introspect()[0])))
