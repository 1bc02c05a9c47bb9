"""What a scenario can do with the window. Use `yield from` on the methods that wait for a redraw."""

import math
import os
import subprocess
import sys
import time
from functools import cache

import bpy
import numpy as np
from labels import find_label
from mathutils import Euler
from PIL import Image, ImageGrab

EXTENSION = "bl_ext.user_default.trueup"


def panels():
    """The panels of the sidebar, each parent before its children."""
    modules = sys.modules[f"{EXTENSION}.ui"]._MODULES
    kinds = (kind for module in modules for name, kind in vars(module).items() if name.startswith("TRUEUP_PT_"))
    return [kind for kind in kinds if kind.bl_region_type == "UI"]


@cache
def _starts_folded(kind):
    """Asked before a scenario changes its options."""
    return "DEFAULT_CLOSED" in getattr(kind, "bl_options", ())


class Window:
    def __init__(self, pictures):
        self.pictures = pictures

    @property
    def window(self):
        return bpy.context.window_manager.windows[0]

    @property
    def area(self):
        return max((area for area in self.window.screen.areas if area.type == "VIEW_3D"), key=lambda area: area.y)

    def region(self, kind):
        return next(region for region in self.area.regions if region.type == kind)

    def context(self):
        """For `with`: operators then run as if called from the viewport."""
        return bpy.context.temp_override(window=self.window, area=self.area, region=self.region("WINDOW"))

    def settle(self):
        """Panels take several redraws to find their places. The viewport, which is slow to draw, needs one."""
        for turn in range(3):
            for region in (region for area in self.window.screen.areas for region in area.regions):
                if turn == 0 or region.type == "UI":
                    region.tag_redraw()
            yield

    def reset(self):
        """An empty scene in a maximised viewport, with our tab open."""
        bpy.ops.wm.read_homefile(use_empty=True)
        yield
        with self.context():
            bpy.ops.screen.screen_full_area()
        yield
        space = self.area.spaces.active
        space.show_region_ui, space.show_region_toolbar = True, False
        yield from self.settle()
        self.region("UI").active_panel_category = "True Up"
        yield from self.settle()

    def with_editor(self, ui_type, height=0.25):
        """Leave the maximised viewport for one with an animation editor below it."""
        with self.context():
            bpy.ops.screen.back_to_previous()
        yield
        # Blender 4.3 goes on reading the region under the mouse after a script has closed it, and may crash.
        yield from self.xdotool("mousemove", 20, self.window.height // 2)
        for area in list(self.window.screen.areas):
            if area.type != "VIEW_3D":
                with bpy.context.temp_override(window=self.window, area=area):
                    bpy.ops.screen.area_close()
                yield
        with self.context():
            bpy.ops.screen.area_split(direction="HORIZONTAL", factor=height)
        yield
        self.editor.ui_type = ui_type
        space = self.area.spaces.active
        space.show_region_ui, space.show_region_toolbar = True, False
        yield from self.settle()

    @property
    def editor(self):
        return min(self.window.screen.areas, key=lambda area: area.y)

    def show_all_keys(self, ui_type):
        self.editor.ui_type = ui_type
        self.editor.spaces.active.show_region_ui = False
        yield from self.settle()
        region = next(region for region in self.editor.regions if region.type == "WINDOW")
        with bpy.context.temp_override(window=self.window, area=self.editor, region=region):
            (bpy.ops.graph if ui_type == "FCURVES" else bpy.ops.action).view_all()
        yield from self.settle()

    def wait_for(self, condition, seconds=10):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "It did not happen in time"
            yield

    def pause(self, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            yield

    def grab(self):
        return ImageGrab.grab(xdisplay=os.environ["DISPLAY"])

    def pixels_in(self, area, colour, left=0, right=0):
        """How many pixels of an area have an RGB colour."""
        top = self.window.height - area.y - area.height
        pixels = np.asarray(self.grab())[top : top + area.height, area.x + left : area.x + area.width - right, :3]
        return (np.abs(pixels / 255 - colour).max(axis=-1) < 0.08).sum()

    def look_at(self, point, distance, tilt=65, turn=30):
        view = self.area.spaces.active.region_3d
        view.view_location, view.view_distance = point, distance
        view.view_rotation = Euler((math.radians(tilt), 0, math.radians(turn))).to_quaternion()

    def open_as_at_first(self):
        """Fold the panels as a new user finds them."""
        yield from self.open_only(*(kind.bl_label for kind in panels() if not _starts_folded(kind)), with_parents=False)

    def open_only(self, *labels, with_parents=True):
        """Unfold the panels with these labels and those that hold them, and fold the others; without labels, all.

        Python cannot fold a panel, but one registered under a new name starts as its options say.
        """
        kinds = panels()
        by_name = {getattr(kind, "bl_idname", kind.__name__): kind for kind in kinds}
        for kind in reversed(kinds):
            if kind.bl_label in labels and getattr(kind, "bl_parent_id", "") and with_parents:
                labels = (*labels, by_name[kind.bl_parent_id].bl_label)
        for kind in reversed(kinds):
            _starts_folded(kind)
            bpy.utils.unregister_class(kind)
        renamed = {}
        for kind in kinds:
            old = getattr(kind, "bl_idname", kind.__name__)
            kind.bl_idname = renamed[old] = f"{kind.__name__}_{len(_layouts)}"
            if getattr(kind, "bl_parent_id", ""):
                kind.bl_parent_id = renamed[kind.bl_parent_id]
            options = set(getattr(kind, "bl_options", ())) - {"DEFAULT_CLOSED"}
            folded = labels and kind.bl_label not in labels and "HIDE_HEADER" not in options
            kind.bl_options = options | {"DEFAULT_CLOSED"} if folded else options
            bpy.utils.register_class(kind)
        _layouts.append(labels)
        yield from self.settle()
        self.region("UI").active_panel_category = "True Up"
        yield from self.settle()

    def find(self, label, region="UI", size=11):
        """Where a label shows on the screen, or None. Of several, the highest."""
        bounds = self.region(region)
        left, top = bounds.x, self.window.height - bounds.y - bounds.height
        found = find_label(self.grab().crop((left, top, left + bounds.width, top + bounds.height)), label, size)
        return found and (left + found[0], top + found[1])

    def click(self, label, region="UI", down=0, x_from_right=None):
        """Click a label with the mouse, or a spot so many pixels below it or from the region's right edge."""
        yield from self.settle()
        found = self.find(label, region)
        assert found, f"{label} is not on the screen"
        bounds = self.region(region)
        x = found[0] if x_from_right is None else bounds.x + bounds.width - x_from_right
        # Blender highlights a button only once the mouse has moved over it.
        yield from self.xdotool("mousemove", x - 1, found[1] + down, "sleep", 0.05, "mousemove", x, found[1] + down)
        yield from self.xdotool("click", 1)

    def xdotool(self, *arguments):
        """Real mouse and key events."""
        subprocess.run(["xdotool", *map(str, arguments)], check=True)
        yield from self.settle()

    def save(self, image, name):
        """With 256 colours it is small enough for the manual as it is."""
        few_colours = image.convert("RGB").quantize(256, Image.Quantize.LIBIMAGEQUANT, dither=Image.Dither.NONE)
        few_colours.save(self.pictures / f"{name}.png")

    def picture_of_screen(self, name):
        for _ in range(3):
            yield from self.settle()
        self.save(self.grab(), name)

    def picture(self, name, colours=(), absent=(), left=0, bottom=0):
        """Save the viewport but for its `left` and `bottom` pixels. Each RGB of `colours` must show in the view."""
        yield from self.settle()
        area, height = self.area, self.window.height
        box = (area.x + left, height - area.y - area.height, area.x + area.width, height - area.y - bottom)
        image = ImageGrab.grab(box, xdisplay=os.environ["DISPLAY"])
        self.save(image, name)
        # The header and the navigation gizmo have colours of their own.
        pixels = np.asarray(image, dtype=float)[60:, : -self.region("UI").width - 110, :3] / 255
        for colour in (*colours, *absent):
            count = (np.abs(pixels - colour[:3]).max(axis=-1) < 0.06).sum()
            assert (count >= 25) == (colour in colours), f"{name} has {count} pixels of the colour {colour}"


_layouts = []
