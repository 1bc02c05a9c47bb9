"""A name is unique only within one `.blend`, so what is linked may have the name of something else."""

import bpy
import pytest

from support.clips import export_auto, lengths, position, slide
from support.new_projects import new_project
from support.scenes import add, add_light, add_mesh, key
from support.shader_nodes import add_box, new_material
from trueup.asset.model import material_id
from trueup.blender.data.actions import assign, slots_in
from trueup.fbx.read.asset import read_fbx


@pytest.fixture
def linked(scene, tmp_path):
    """Moves a data-block to a library, and links it from there."""
    scene.frame_end = 9

    def link(kind, data_block):
        name, library = data_block.name, str(tmp_path / "library.blend")
        bpy.data.libraries.write(library, {data_block})
        getattr(bpy.data, kind).remove(data_block)
        with bpy.data.libraries.load(library, link=True) as (_, wanted):
            setattr(wanted, kind, [name])
        return getattr(wanted, kind)[0]

    return link


def paint(*colours):
    """A material with the first colour. With a second, it is keyed to go to that."""
    material = new_material("Paint", lambda tree: tree.principled(base_color=colours[0]))
    socket = material.node_tree.nodes["Principled BSDF"].inputs["Base Color"]
    for frame, colour in zip((9, 1), colours[::-1], strict=True) if len(colours) > 1 else ():
        socket.default_value = colour
        socket.keyframe_insert("default_value", frame=frame)
    return material


def last_values(path, channel, target):
    curves = (curve for clip in read_fbx(path).clips for curve in clip.appearance)
    return tuple(round(float(curve.values[-1]), 4) for curve in curves if curve[:2] == (channel, target))


RED, GREEN, BLUE = (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1)


@pytest.mark.parametrize(
    ("door", "wall"), [([RED, GREEN], [BLUE]), ([RED, GREEN], [RED]), ([RED], [RED, BLUE]), ([RED, GREEN], [RED, BLUE])]
)
def test_each_material_has_only_its_own_keys(linked, path, door, wall):
    add_box("Wall", linked("materials", paint(*wall)))
    add_box("Door", paint(*door))
    export_auto(path)
    asset = read_fbx(path)
    names = {node.name: asset.material_order(index)[0] for index, node in enumerate(asset.nodes) if node.materials}
    for name, colours in (("Door", door), ("Wall", wall)):
        expected = colours[1][:3] if len(colours) > 1 else ()
        assert last_values(path, "base_color", material_id(names[name])) == expected


def test_each_light_has_only_its_own_keys(linked, path):
    add("Still", linked("lights", bpy.data.lights.new("Lamp", "SPOT")))
    key(add_light("Lamp").data, "color", {1: RED[:3], 9: GREEN[:3]})
    export_auto(path)
    found = {node.name: last_values(path, "light_color", node.id) for node in read_fbx(path).nodes if node.light}
    assert found == {"Lamp": GREEN[:3], "Still": ()}


def test_objects_of_one_name_each_have_a_parameter_curve(scene, linked, tmp_path):
    def door(last):
        made = add("Door")
        for frame, value in ((1, 0.0), (9, last)):
            made["open"] = value
            made.keyframe_insert('["open"]', frame=frame)
        return made

    scene.collection.objects.link(linked("objects", door(0.25)))
    door(0.75)
    model = new_project(tmp_path / "Game") / "Doors.fbx"
    export_auto(model)
    meta = model.with_name("Doors.fbx.meta").read_text()
    assert "value: 0.25" in meta
    assert "value: 0.75" in meta


def test_an_old_take_plays_the_linked_action_and_not_its_local_namesake(linked, path):
    door, gate = slide(add_mesh("Door"), "Open", last=5), add_mesh("Gate")
    action = linked("actions", door.animation_data.action)
    for obj in (door, gate):
        assign(obj.animation_data_create(), action, slots_in(action)[0])
    bpy.ops.export_scene.fbx(filepath=str(path), apply_scale_options="FBX_SCALE_ALL")
    old = lengths(path)
    key(hatch := add_mesh("Hatch"), "location", {1: (0, 0, 0), 8: (-7, 0, 0)})
    hatch.animation_data.action.name = "Open"
    export_auto(path)
    assert lengths(path).items() >= old.items()
    assert position(path, "Door|Open_L_library.blend", 4, "Door") == 2
