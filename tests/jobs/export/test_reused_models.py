"""A second export writes only the models that may have changed, and gives just what a fresh export gives."""

import itertools
import os
import shutil
import uuid
from dataclasses import asdict, replace
from operator import setitem
from types import SimpleNamespace

import bmesh
import bpy
import numpy as np
import pytest

from support.clips import shelved
from support.kits import add_collection, add_cutter, add_instance, save_assets
from support.new_projects import new_project, stamps
from support.scenes import activate, add, add_mesh, add_rig, drive, instance_on_a_line, key, save, select
from support.shader_nodes import Tree, add_box, new_material, saved_image, waves
from trueup import api
from trueup.blender.data.context import SceneContext
from trueup.blender.state import remembered
from trueup.blender.state.storage import store_dismissals, store_settings
from trueup.fbx.read import document
from trueup.files.meta_text import MetaText
from trueup.jobs.export import scene as export_scene
from trueup.jobs.export import unchanged
from trueup.jobs.export.materials import proof as material_proof
from trueup.jobs.export.saved import export_all_steps
from trueup.jobs.export.targets import export_steps
from trueup.settings.targets import Target
from trueup.unity_project.asset_index import guid_of

PIECES = ("Arch", "Door", "Wall")


@pytest.fixture
def kit(scene, tmp_path, monkeypatch):
    """Three pieces for a Unity project. The arch and the door are of wood, and the door is the one to be edited."""
    wood = new_material("Wood", lambda tree: tree.principled(base_color=(0.5, 0.3, 0.1, 1)))
    stone = new_material("Stone", lambda tree: tree.principled(base_color=(0.4, 0.4, 0.4, 1)))
    arch, door = add_box("Arch", wood), add_box("Door", wood, location=(3, 0, 0))
    wall = add_box("Wall", stone, location=(6, 0, 0))
    root = tmp_path / "Game"
    folder, options = new_project(root), {"split": "object", "name": "{part}"}
    return SimpleNamespace(**locals(), mesh=door.data, tree=wood.node_tree)


@pytest.fixture
def written(monkeypatch):
    """The names of the models that exports have written."""
    names, real_write = [], export_scene.write_model
    monkeypatch.setattr(
        export_scene, "write_model", lambda plan, *rest: names.append(plan.path.stem) or real_write(plan, *rest)
    )
    return names


def export(kit):
    """New models get GUIDs that depend on the files which are there, and not on chance."""
    numbers = itertools.count(100 * len(list(kit.root.rglob("*"))))
    kit.monkeypatch.setattr(uuid, "uuid4", lambda: uuid.UUID(int=next(numbers)))
    return api.export(kit.folder / "Kit.fbx", **kit.options)


def outcome(kit):
    """All that an export gives: the project's files, and the result with its private fields."""
    result = asdict(replace(export(kit), _replaced=[]))
    return result | {"files": {path: path.read_bytes() for path in kit.root.rglob("*") if path.is_file()}}


def check_against_fresh_export(kit, written):
    """Export again, and once more over the same old files with nothing remembered. Returns what was written."""
    old = shutil.copytree(kit.root, kit.tmp_path / "old")
    written.clear()
    again, names = outcome(kit), list(written)
    shutil.rmtree(kit.root)
    old.rename(kit.root)
    remembered.forget_all()
    assert again == outcome(kit)
    return again, names


def move_vertex(obj):
    obj.data.vertices[0].co.z -= 0.2


def set_in_bulk(collection, name, width, change):
    """Blender reports no update for this."""
    values = np.empty(len(collection) * width, np.float32)
    collection.foreach_get(name, values)
    values[0] += change
    collection.foreach_set(name, values)


def edit_in_edit_mode(kit):
    activate(kit.door)
    bpy.ops.object.mode_set(mode="EDIT")
    next(iter(bmesh.from_edit_mesh(kit.mesh).verts)).co.x -= 0.3


def delete_face(kit):
    editable = bmesh.new()
    editable.from_mesh(kit.mesh)
    editable.faces.remove(next(iter(editable.faces)))
    editable.to_mesh(kit.mesh)


def add_shape(kit):
    kit.door.shape_key_add(name="Basis")
    kit.shape = kit.door.shape_key_add(name="Bent")
    kit.shape.value, kit.shape.data[0].co.x = 0, -1


def add_weights(kit):
    kit.group = kit.door.vertex_groups.new(name="Soft")
    kit.group.add([0], 0.5, "REPLACE")


def add_weighted_shape(kit):
    add_shape(kit)
    add_weights(kit)
    kit.shape.vertex_group = "Soft"


def add_modifier(kit, kind, **properties):
    kit.modifier = kit.door.modifiers.new(kind.title(), kind)
    for name, value in properties.items():
        setattr(kit.modifier, name, value)


def add_geometry_nodes(kit):
    tree = bpy.data.node_groups.new("Lift", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kit.socket = tree.interface.new_socket("Offset", in_out="INPUT", socket_type="NodeSocketFloat").identifier
    start, kit.node, end = map(tree.nodes.new, ("NodeGroupInput", "GeometryNodeTransform", "NodeGroupOutput"))
    tree.links.new(start.outputs[0], kit.node.inputs["Geometry"])
    tree.links.new(start.outputs[1], kit.node.inputs["Translation"])
    tree.links.new(kit.node.outputs[0], end.inputs[0])
    add_modifier(kit, "NODES", node_group=tree)


def set_node_input(kit):
    if hasattr(kit.modifier, "properties"):
        getattr(kit.modifier.properties.inputs, kit.socket).value = 0.5
    else:
        kit.modifier[kit.socket] = 0.5
    kit.door.update_tag()


def add_instanced(kit):
    kit.source = bpy.data.collections.new("Handle")
    kit.knob = add_mesh("Knob", collection=kit.source)
    add_instance("Handle", kit.source, parent=kit.door)


def add_curve(kit):
    curve = bpy.data.curves.new("Cable", "CURVE")
    curve.bevel_depth, kit.spline = 0.1, curve.splines.new("POLY")
    kit.spline.points.add(1)
    kit.spline.points[1].co = 1, 0, 0, 1
    add("Cable", curve, parent=kit.door)


def feed_wood(kit, build):
    tree = Tree(kit.tree)
    tree.feed(kit.tree.nodes["Principled BSDF"].inputs["Base Color"], build(tree))


def save_grain(kit, seed, alpha=1):
    return saved_image(kit.tmp_path / "grain.png", waves(seed) * (1, 1, 1, 0) + (0, 0, 0, alpha))


def add_texture(kit, alpha=1):
    kit.image = save_grain(kit, 1, alpha)
    feed_wood(kit, lambda tree: tree.texture(kit.image))


def add_packed_texture(kit):
    add_texture(kit)
    kit.image.pack()


def paint(kit):
    kit.image.pixels[:4] = kit.image.pixels[4:8] if kit.image.is_dirty else (1, 0, 1, 1)


def paint_and_pack(kit):
    paint(kit)
    kit.image.pack()


def replace_image_file(kit):
    path = kit.tmp_path / "grain.png"
    before = path.stat()
    save_grain(kit, 2)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def add_node_group(kit):
    feed_wood(kit, lambda tree: tree.group("Color", lambda inner: inner.constant((0.1, 0.2, 0.3, 1))))


def add_baked_pattern(kit):
    """The bake covers the UVs of all meshes that have the material."""
    kit.options["bake_size"] = 16
    feed_wood(kit, lambda tree: tree.node("TexGradient", {"Vector": tree.coordinates("UV")}))


def add_collider(kit):
    kit.collider = add_mesh("UBX_Door", parent=kit.door)


def edit_file(kit, name, old, new):
    """The edit keeps the file's size and its date."""
    path = kit.folder / name
    before, content = path.stat(), path.read_bytes()
    assert old in content
    path.write_bytes(content.replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def switch_to_urp(kit):
    (kit.root / "Packages").mkdir()
    manifest = '{"dependencies": {"com.unity.render-pipelines.universal": "14.0.8"}}'
    (kit.root / "Packages" / "manifest.json").write_text(manifest)


def export_edit_then_undo(kit):
    bpy.ops.ed.undo_push()
    move_vertex(kit.door)
    bpy.ops.ed.undo_push()
    kit.first = outcome(kit)
    bpy.ops.ed.undo()


def add_metaballs(kit):
    """Blender gives the first ball the surface of both, although it does not refer to the second."""
    for piece, place in ((kit.door, 1), (kit.wall, -1)):
        balls = bpy.data.metaballs.new("Ball")
        balls.resolution = 1
        balls.elements.new()
        kit.ball = add("Ball", balls, parent=piece, location=(place, 0, 0))


def add_levels(kit):
    kit.door.name, kit.options["group_lods"] = "Door_LOD0", True
    kit.level = add_mesh("Door_LOD1", location=(3, 0, 0))


def add_spare_action(kit):
    key(kit.door, "location", {1: (3, 0, 0), 3: (3, 1, 0)})
    shelved(kit.door, "DoorAction")
    kit.door.location = 3, 0, 0


def setting(target, name, value):
    """An edit that sets a property. `target` names one of the kit's things, and may go on with a data path."""
    thing, _, path = target.replace("'", '"').partition(".")
    return lambda kit: setattr(getattr(kit, thing).path_resolve(path) if path else getattr(kit, thing), name, value)


def option(**options):
    return lambda kit: kit.options.update(options)


def steps(*functions):
    return lambda kit: [function(kit) for function in functions]


NOTHING, DOOR, WOODEN, ALL = steps(), ["Door"], ["Arch", "Door"], list(PIECES)
# What is prepared before the first export, what is edited after it, and the models that are then written.
EDITS = {
    "vertex": (NOTHING, lambda kit: move_vertex(kit.door), DOOR),
    "vertex in bulk": (NOTHING, lambda kit: set_in_bulk(kit.mesh.vertices, "co", 3, -0.2), DOOR),
    "vertex in Edit Mode": (NOTHING, edit_in_edit_mode, DOOR),
    "metaball of another piece": (add_metaballs, setting("ball", "location", (-1, 0, 1)), ["Door", "Wall"]),
    "undo": (NOTHING, export_edit_then_undo, DOOR),
    "face": (NOTHING, delete_face, DOOR),
    "smooth faces": (NOTHING, lambda kit: kit.mesh.shade_smooth(), DOOR),
    "sharp edge": (lambda kit: kit.mesh.shade_smooth(), setting("mesh.edges[0]", "use_edge_sharp", True), DOOR),
    "custom normals": (NOTHING, lambda kit: kit.mesh.normals_split_custom_set([(0.6, 0, 0.8)] * 24), DOOR),
    "UVs": (NOTHING, lambda kit: set_in_bulk(kit.mesh.uv_layers[0].uv, "vector", 2, 0.1), DOOR),
    "name of a UV map": (NOTHING, setting("mesh.uv_layers[0]", "name", "Main"), DOOR),
    "colours": (
        lambda kit: kit.mesh.color_attributes.new("Dirt", "BYTE_COLOR", "CORNER"),
        lambda kit: set_in_bulk(kit.mesh.color_attributes[0].data, "color", 4, -0.5),
        DOOR,
    ),
    "weights of a modifier": (
        steps(add_weights, lambda kit: add_modifier(kit, "DISPLACE", vertex_group="Soft")),
        lambda kit: kit.group.add([0], 1, "REPLACE"),
        DOOR,
    ),
    "weights of a shape key": (add_weighted_shape, lambda kit: kit.group.add([0], 1, "REPLACE"), DOOR),
    "shape key": (add_shape, lambda kit: set_in_bulk(kit.shape.data, "co", 3, 0.2), DOOR),
    "value of a shape key": (add_shape, setting("shape", "value", 0.5), DOOR),
    "curve": (add_curve, setting("spline.points[1]", "co", (2, 0, 0, 1)), DOOR),
    "material slot": (NOTHING, lambda kit: setitem(kit.mesh.materials, 0, kit.stone), DOOR),
    "material of a face": (
        lambda kit: kit.mesh.materials.append(kit.stone),
        setting("mesh.polygons[0]", "material_index", 1),
        DOOR,
    ),
    "material's node": (
        NOTHING,
        setting("tree.nodes['Principled BSDF'].inputs['Metallic']", "default_value", 1),
        WOODEN,
    ),
    "material's name": (NOTHING, setting("wood", "name", "Oak"), WOODEN),
    "node group": (
        add_node_group,
        setting("tree.nodes['Group'].node_tree.nodes[1].outputs[0]", "default_value", (1, 0, 0, 1)),
        WOODEN,
    ),
    "image painted": (add_texture, paint, WOODEN),
    "image painted again": (steps(add_texture, paint), paint, WOODEN),
    "image packed anew": (add_packed_texture, paint_and_pack, WOODEN),
    "image changed on disk": (add_texture, replace_image_file, WOODEN),
    "image deleted": (add_texture, lambda kit: (kit.tmp_path / "grain.png").unlink(), WOODEN),
    "textured mesh": (add_texture, lambda kit: move_vertex(kit.door), DOOR),
    "mesh that an image was proven on": (add_texture, lambda kit: move_vertex(kit.arch), ["Arch"]),
    "mesh that an image was proven on deleted": (add_texture, lambda kit: bpy.data.objects.remove(kit.arch), ALL[1:]),
    "mesh with a baked image": (lambda kit: add_texture(kit, alpha=0.5), lambda kit: move_vertex(kit.door), WOODEN),
    "UVs under a shared bake": (
        add_baked_pattern,
        lambda kit: set_in_bulk(kit.mesh.uv_layers[0].uv, "vector", 2, 2),
        WOODEN,
    ),
    "new user of a shared bake": (
        add_baked_pattern,
        lambda kit: setitem(kit.wall.data.materials, 0, kit.wood),
        ["Wall", *ALL],
    ),
    "new modifier": (NOTHING, lambda kit: add_modifier(kit, "SOLIDIFY"), DOOR),
    "modifier's setting": (lambda kit: add_modifier(kit, "ARRAY"), setting("modifier", "count", 3), DOOR),
    "modifier's target": (
        lambda kit: setattr(kit, "cutter", add_cutter("Cutter", kit.door, location=(3, 0, 0))),
        setting("cutter", "location", (3.1, 0, 0.1)),
        DOOR,
    ),
    "input of geometry nodes": (add_geometry_nodes, set_node_input, DOOR),
    "geometry node": (add_geometry_nodes, setting("node.inputs['Scale']", "default_value", (1, 2, 1)), DOOR),
    "scattered object": (
        lambda kit: instance_on_a_line(add_mesh("Fence", parent=kit.door), kit.wall),
        lambda kit: move_vertex(kit.wall),
        ["Door", "Wall"],
    ),
    "instanced mesh": (add_instanced, lambda kit: move_vertex(kit.knob), DOOR),
    "instanced collection": (add_instanced, setting("source", "instance_offset", (0, 0, 1)), DOOR),
    "Simplify": (
        steps(lambda kit: add_modifier(kit, "SUBSURF"), setting("scene.render", "simplify_subdivision", 0)),
        setting("scene.render", "use_simplify", True),
        ALL,
    ),
    "transform": (NOTHING, setting("door", "rotation_euler", (0, 0, 1)), DOOR),
    "parent": (NOTHING, lambda kit: setattr(kit.door, "parent", kit.wall), ["Wall"]),
    "parent that is left out": (
        steps(
            lambda kit: setattr(kit.door, "parent", add("Hinge")),
            lambda kit: setitem(kit.door.parent, "trueup_leave_out", True),
        ),
        setting("door.parent", "scale", (2, 2, 2)),
        DOOR,
    ),
    "constraint's target": (
        lambda kit: setattr(kit.door.constraints.new("COPY_ROTATION"), "target", kit.wall),
        setting("wall", "rotation_euler", (0, 0, 1)),
        ["Door", "Wall"],
    ),
    "object's name": (NOTHING, setting("door", "name", "Gate"), ["Gate"]),
    "mesh's name": (NOTHING, setting("mesh", "name", "Plank"), DOOR),
    "custom property": (option(use_custom_props=True), lambda kit: setitem(kit.door, "locked", 1), DOOR),
    "empty group of properties": (option(use_custom_props=True), lambda kit: setitem(kit.door, "tags", {}), DOOR),
    "disabled": (NOTHING, setting("door", "hide_viewport", True), DOOR),
    "hidden and skipped": (option(skip="hidden"), lambda kit: kit.door.hide_set(True), []),
    "collection": (
        steps(
            option(split="collection"),
            lambda kit: [add_collection(obj.name).objects.link(obj) for obj in (kit.arch, kit.door)],
        ),
        lambda kit: bpy.data.collections["Door"].objects.link(kit.wall),
        DOOR,
    ),
    "new collider": (NOTHING, add_collider, DOOR),
    "collider": (add_collider, lambda kit: move_vertex(kit.collider), DOOR),
    "level of detail": (add_levels, lambda kit: move_vertex(kit.level), DOOR),
    "keys": (NOTHING, lambda kit: key(kit.door, "location", {1: (3, 0, 0), 3: (3, 1, 0)}), DOOR),
    "action that nothing plays": (NOTHING, add_spare_action, ALL),
    "driver": (NOTHING, lambda kit: drive(kit.door, "location", 2, "frame / 10"), DOOR),
    "rig": (NOTHING, lambda kit: add_rig("Hinge", parent=kit.door), DOOR),
    "units": (NOTHING, setting("scene.unit_settings", "scale_length", 0.5), ALL),
    "first frame": (lambda kit: add_modifier(kit, "BUILD", frame_duration=6), setting("scene", "frame_start", 4), ALL),
    "option": (NOTHING, option(use_triangles=True), ALL),
    "stored option": (NOTHING, lambda kit: store_settings(kit.scene, {"use_triangles": True}), ALL),
    "trueup.toml": (NOTHING, lambda kit: (kit.root / "trueup.toml").write_text("use_triangles = true"), ALL),
    "dismissal": (
        setting("door", "scale", (-1, 1, 1)),
        lambda kit: store_dismissals(kit.scene, api.check().findings),
        DOOR,
    ),
    ".blend saved": (NOTHING, lambda kit: save(kit.tmp_path / "kit.blend"), ALL),
    "FBX edited": (NOTHING, lambda kit: edit_file(kit, "Door.fbx", b"UVMap", b"UVMop"), DOOR),
    "FBX deleted": (NOTHING, lambda kit: (kit.folder / "Door.fbx").unlink(), DOOR),
    ".meta edited": (NOTHING, lambda kit: edit_file(kit, "Door.fbx.meta", b"globalScale: 1", b"globalScale: 2"), DOOR),
    ".meta deleted": (NOTHING, lambda kit: (kit.folder / "Door.fbx.meta").unlink(), DOOR),
    ".mat edited": (
        NOTHING,
        lambda kit: edit_file(kit, "Materials/Wood.mat", b"_Metallic: 0", b"_Metallic: 1"),
        WOODEN,
    ),
    ".mat deleted": (NOTHING, lambda kit: (kit.folder / "Materials/Wood.mat").unlink(), WOODEN),
    "copied image deleted": (add_texture, lambda kit: (kit.folder / "Textures/grain.png").unlink(), WOODEN),
    "prefab edited": (add_collider, lambda kit: edit_file(kit, "Door.prefab", b"IsTrigger: 0", b"IsTrigger: 1"), DOOR),
    "prefab deleted": (add_collider, lambda kit: (kit.folder / "Door.prefab").unlink(), DOOR),
    "pipeline": (NOTHING, switch_to_urp, ALL),
    "no longer a project": (NOTHING, lambda kit: shutil.rmtree(kit.root / "ProjectSettings"), ALL),
}
# An export makes up for these, or they do not reach the files.
WITHOUT_EFFECT = {
    "FBX edited",
    "FBX deleted",
    ".meta deleted",
    ".mat deleted",
    "copied image deleted",
    "prefab deleted",
    ".blend saved",
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_gives_what_a_fresh_export_gives(kit, written, name):
    prepare, edit, expected = EDITS[name]
    kit.scene.frame_end = 6
    prepare(kit)
    kit.first = outcome(kit)
    edit(kit)
    again, names = check_against_fresh_export(kit, written)
    assert name in WITHOUT_EFFECT or again != kit.first
    assert names == expected


@pytest.mark.parametrize(
    "edit",
    [
        NOTHING,
        lambda kit: kit.scene.frame_set(7),
        lambda kit: select(kit.door),
        lambda kit: kit.door.hide_set(True),
        lambda kit: kit.mesh.vertices.foreach_set("select", [True, False] * 4),
        setting("tree.nodes[0]", "location", (50, 50)),
    ],
    ids=["nothing", "current frame", "selected object", "hidden object", "selected vertices", "place of a node"],
)
def test_what_reaches_no_file_has_nothing_written(kit, written, edit):
    add_collider(kit)
    add_modifier(kit, "WAVE")
    kit.options["clips"] = "none"
    export(kit)
    edit(kit)
    assert check_against_fresh_export(kit, written)[1] == []


@pytest.mark.parametrize("is_in_project", [True, False])
@pytest.mark.parametrize("is_saved", [True, False])
def test_unchanged_files_are_not_parsed_nor_their_materials_measured(
    kit, written, monkeypatch, is_in_project, is_saved
):
    add_texture(kit)
    add_mesh("UBX_Wall", parent=kit.wall)
    if not is_in_project:
        shutil.rmtree(kit.root / "ProjectSettings")
    if is_saved:
        save_assets(*(Target(str(kit.folder / f"{name}.fbx"), objects=(name,)) for name in PIECES))
        kit.options = {"saved": True}
    first = export(kit)
    move_vertex(kit.door)
    parsed, real_parse, real_init = [], document.parse_binary, MetaText.__init__
    others = [path.read_bytes() for name in ("Arch", "Wall") for path in kit.folder.glob(f"{name}.fbx*")]
    with monkeypatch.context() as patch:
        patch.setattr(document, "parse_binary", lambda data: parsed.append(data) or real_parse(data))
        patch.setattr(MetaText, "__init__", lambda self, text: parsed.append(text.encode()) or real_init(self, text))
        patch.setattr(material_proof, "measure", lambda *_: pytest.fail("Cycles ran"))
        written.clear()
        again = export(kit)
    assert written == ["Door"]
    assert parsed
    assert not set(parsed) & set(others)
    assert (again.outputs, again.findings, again.prefabs) == (first.outputs, first.findings, first.prefabs)
    move_vertex(kit.door)
    assert check_against_fresh_export(kit, written)[1] == ["Door"]


def test_export_again_reuses_what_the_dialog_wrote(kit, written, addon):
    (kit.tmp_path / "Art").mkdir()
    save(kit.tmp_path / "Art" / "kit.blend")
    bpy.ops.trueup.export_fbx(filepath=str(kit.folder / "Kit.fbx"), remember=True, split="object")
    move_vertex(kit.door)
    written.clear()
    bpy.ops.trueup.export_again()
    assert written == ["Kit_Door"]


def test_findings_of_reused_models_keep_their_order(kit, written):
    add_texture(kit)
    (kit.tmp_path / "grain.png").unlink()
    for piece in (kit.arch, kit.door, kit.wall):
        add_mesh(f"UBX_{piece.name}", parent=piece)
    shutil.rmtree(kit.root / "ProjectSettings")
    export(kit)
    move_vertex(kit.door)
    again, names = check_against_fresh_export(kit, written)
    assert names == ["Door"]
    assert [finding["code"] for finding in again["findings"]] == ["missing-texture", *["collider-prefab"] * 3]


def test_an_animated_piece_leaves_the_others_alone(kit, written):
    kit.scene.frame_end = 6
    key(kit.wall, "location", {1: (6, 0, 0), 6: (6, 1, 0)})
    export(kit)
    move_vertex(kit.door)
    again, names = check_against_fresh_export(kit, written)
    assert names == ["Door", "Wall"]
    assert [clip["path"] for clip in again["clips"]] == [str(kit.folder / "Wall.fbx")]


def test_export_all_over_its_own_files_is_one_pass_that_leaves_a_shared_bake_alone(kit):
    add_baked_pattern(kit)
    set_in_bulk(kit.mesh.uv_layers[0].uv, "vector", 2, 2)
    save_assets(*(Target(str(kit.folder / f"{name}.fbx"), objects=(name,)) for name in PIECES))
    api.export(saved=True, bake_size=16)
    before = stamps(kit.root)
    remembered.forget_all()
    assert list(export_all_steps(SceneContext.of(), None, {"bake_size": 16})).count("Checking") == 1
    assert stamps(kit.root) == before


def test_all_is_written_if_a_file_of_a_reused_model_would_change(kit, written, monkeypatch):
    """Here the digest of the arch is blind to its material."""
    real = unchanged.part_digests
    monkeypatch.setattr(unchanged, "part_digests", lambda *arguments: [b"Arch", *real(*arguments)[1:]])
    export(kit)
    kit.tree.nodes["Principled BSDF"].inputs["Metallic"].default_value = 1
    assert check_against_fresh_export(kit, written)[1] == ["Door", *ALL]


def test_a_model_gets_its_mat_once_the_project_no_longer_uses_the_material_inside_it(kit, written):
    api.export(kit.folder / "Kit.fbx", **kit.options, materials="fbx")
    level = kit.folder / "Level.unity"
    level.write_text(f"%YAML 1.1\n  m_SourcePrefab: {{fileID: 100100000, guid: {guid_of(kit.folder / 'Wall.fbx')}}}\n")
    export(kit)
    assert not (kit.folder / "Materials/Stone.mat").exists()
    level.unlink()
    assert check_against_fresh_export(kit, written)[1] == ["Wall"]
    assert (kit.folder / "Materials/Stone.mat").exists()


def test_a_script_that_runs_on_each_frame_prevents_reuse(kit, written):
    export(kit)
    bpy.app.handlers.frame_change_post.append(lambda *_: None)
    try:
        assert check_against_fresh_export(kit, written)[1] == ALL
    finally:
        bpy.app.handlers.frame_change_post.pop()


def test_something_that_no_file_can_hold_spoils_the_proofs_of_unchanged_models_too(kit, written):
    export(kit)
    add("Smoke", bpy.data.volumes.new("Smoke"))
    again, _ = check_against_fresh_export(kit, written)
    assert [proof["matches"] for proof in again["proofs"]] == [False] * 3


def test_a_cancelled_export_leaves_nothing_that_passes_for_written(kit, written):
    export(kit)
    move_vertex(kit.door)
    before, running = (
        stamps(kit.root),
        export_steps(SceneContext.of(), Target(str(kit.folder / "Kit.fbx")), kit.options),
    )
    while next(running) != "Reading back":
        pass
    running.close()
    assert stamps(kit.root) == before
    assert check_against_fresh_export(kit, written)[1] == ["Door"]


def test_an_unchanged_file_that_is_read_only_is_refused_as_ever(kit):
    export(kit)
    (kit.folder / "Wall.fbx").chmod(0o444)
    with pytest.raises(api.FileError, match=r"Wall\.fbx is read-only"):
        export(kit)


def test_opening_a_file_drops_what_is_remembered(kit, written):
    save(kit.tmp_path / "kit.blend")
    export(kit)
    bpy.ops.wm.revert_mainfile()
    assert check_against_fresh_export(kit, written)[1] == ALL


def test_the_store_drops_what_was_used_least_lately(scene, monkeypatch):
    monkeypatch.setattr(remembered, "MOST_BYTES", 10)
    for name in "abc":
        remembered.remember(name, name.upper(), 4)
        remembered.recall("a")
    remembered.remember("d", "D", 11)
    assert list(map(remembered.recall, "abcd")) == ["A", None, "C", None]
