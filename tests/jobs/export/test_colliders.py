"""Colliders by name: where they go, that they are not drawn, and the prefab variant that holds them."""

import re

import bpy
import pytest

from support.exports import problems
from support.kits import add_collection, add_instance, nodes_in, save_assets, with_code
from support.new_projects import new_project, stamps
from support.scenes import add, add_mesh, select
from support.unity_materials import guid_of, move
from support.unity_projects import write_prefab
from trueup import api
from trueup.asset.names import collider_named
from trueup.blender.data.context import SceneContext
from trueup.jobs.new_targets import of_each_object
from trueup.report.plain import as_text
from trueup.report.run import Run
from trueup.results import FileResult
from trueup.settings import Settings
from trueup.unity_project.file_ids import hashed_id

pytestmark = pytest.mark.usefixtures("scene")

ROOT_TRANSFORM = -8679921383154817045
SCRIPT = "--- !u!114 &77\nMonoBehaviour:\n  m_ObjectHideFlags: 0\n  m_GameObject: {{fileID: {}}}\n  health: 5\n"


def primitive(kind, name, **properties):
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")()
    obj = bpy.context.object
    obj.name = name
    for key, value in properties.items():
        setattr(obj, key, value)
    return obj


def exported(path, **options):
    result = api.export(path, **options)
    assert not problems(result)
    assert not result.kept, [finding.message for finding in result.findings]
    return result


def objects_in(prefab):
    """The class, the file ID and the top-level fields of each object."""
    found = re.findall(r"(?m)^--- !u!\d+ &(-?\d+).*\n(\w+):\n((?: .*\n)+)", prefab.read_text())
    return [(kind, int(number), dict(re.findall(r"(?m)^  (\w+): ?(.*)", body))) for number, kind, body in found]


def colliders_in(prefab):
    """The class and the fields of each collider, by the file ID of the model's GameObject that it is on."""
    objects = objects_in(prefab)
    sources = {
        number: id_in(fields["m_CorrespondingSourceObject"]) for kind, number, fields in objects if kind == "GameObject"
    }
    return {sources[id_in(fields["m_GameObject"])]: (kind, fields) for kind, _, fields in objects if "Collider" in kind}


def id_in(reference):
    return int(re.search(r"fileID: (-?\d+)", reference)[1])


def game_object(path):
    return hashed_id("GameObject", f"//RootNode/root/{path}".rstrip("/"))


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def crate(tmp_path):
    """A crate with a box collider, exported into a project."""
    add_mesh("Crate", location=(3, 0, 0))
    primitive("cube", "UBX_Crate", location=(3, 0, 1))
    path = new_project(tmp_path) / "Crate.fbx"
    exported(path)
    return path


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ucx_Wall_01.002", ("convex", False)),
        ("Wall-COL.001", ("mesh", True)),
        ("Wall-convcol", ("convex", True)),
        ("Wall-colonly", ("mesh", False)),
        ("Wall_Collider", ("mesh", False)),
        ("Wall-column", None),
        ("Protocol", None),
        ("Wall_UCX_01", None),
    ],
)
def test_names(name, expected):
    assert collider_named(name) == expected


@pytest.mark.parametrize("split", ["object", "collection"])
def test_colliders_go_with_their_piece_and_are_not_drawn(tmp_path, split):
    collision = add_collection("Collision")
    collision.hide_render = True
    for name, x in (("Crate", 5), ("Crate.001", 9)):
        add_mesh(name, location=(x, 0, 0), degrees=(0, 0, 30), collection=add_collection(name))
    hull = add_mesh("ucx_crate", location=(9, 0, 1), collection=collision, hide_viewport=True, display_type="WIRE")
    hull.data.materials.append(bpy.data.materials.new("Green"))
    add_mesh("Crate_collider.001", location=(5, 1, 0), collection=collision).hide_set(True)
    result = exported(tmp_path / "k.fbx", split=split, name="{part}", skip="hidden,unrendered", to_origin=True)
    assert len(result.outputs) == 2
    for piece, collider in (("Crate", "Crate_collider.001"), ("Crate.001", "ucx_crate")):
        nodes = nodes_in(tmp_path / f"{piece}.fbx")
        assert (nodes[collider]["parent"], nodes[collider]["visible"], nodes[collider]["materials"]) == (
            piece,
            False,
            [],
        )
        assert nodes[piece]["translation"] == pytest.approx([0, 0, 0], abs=1e-6)
    assert {finding.severity for finding in with_code(result, "collider-prefab")} == {"note"}


def test_among_namesakes_a_collider_takes_the_piece_in_its_collection(tmp_path):
    add_mesh("Wall", collection=add_collection("Brick"))
    add_mesh("Wall.001", collection=(stone := add_collection("Stone")))
    add_mesh("UCX_Wall", collection=stone)
    exported(tmp_path / "k.fbx", split="collection")
    assert set(nodes_in(tmp_path / "k_Stone.fbx")) == {"Wall.001", "UCX_Wall"}


def test_a_selection_and_a_saved_asset_take_the_colliders_of_their_objects(tmp_path):
    crate, hull = add_mesh("Crate"), add_mesh("UCX_Crate_01")
    add_mesh("Barrel")
    add_mesh("UCX_Barrel")
    (target,) = of_each_object(SceneContext.of(), Settings(), [crate, hull])
    save_assets(target._replace(path=str(tmp_path / "saved.fbx")))
    hull.name = "UCX_Crate_02"
    exported(None, saved=True)
    select(crate)
    exported(tmp_path / "selected.fbx", selection=True)
    assert set(nodes_in(tmp_path / "saved.fbx")) == set(nodes_in(tmp_path / "selected.fbx")) == {"Crate", hull.name}


def test_each_instance_of_a_piece_gets_its_disabled_collider(tmp_path):
    source = bpy.data.collections.new("Source")
    add_mesh("Wall", collection=source)
    hull = add_mesh("UCX_Wall", collection=source, hide_viewport=True)
    add_instance("A", source)
    add_instance("B", source, location=(3, 0, 0))
    path = new_project(tmp_path) / "Level.fbx"
    exported(path)
    assert [node["visible"] for name, node in nodes_in(path).items() if "UCX" in name] == [False, False]
    assert len(colliders_in(path.with_suffix(".prefab"))) == 2
    assert hull.hide_viewport


def test_a_pistol_is_no_sphere(path):
    primitive("cube", "USP_Slide").data.vertices[0].co.x = 9
    exported(path)
    assert nodes_in(path)["USP_Slide"]["visible"]


def test_a_collider_that_the_old_files_draw_stays_as_it_is(tmp_path):
    add_mesh("Crate")
    add_mesh("UCX_Crate")
    path = new_project(tmp_path) / "kit.fbx"
    exported(path, route="fbx", split="object")
    before = stamps(tmp_path)
    result = exported(path, split="object")
    assert stamps(tmp_path) == before
    assert "UCX_Crate" in with_code(result, "old-convention")[0].message


@pytest.mark.parametrize("editor", ["2020.3.1f1", "6000.0.50f1"])
def test_the_variant_has_a_component_that_fits_each_collider(tmp_path, editor):
    floor = add_mesh("Floor-col")
    box = primitive("cube", "UBX_Floor", parent=floor)
    for vertex in box.data.vertices:
        vertex.co = vertex.co.x + 1, 2 * vertex.co.y, 3 * vertex.co.z
    primitive("uv_sphere", "USP_Floor", scale=(2, 2, 2))
    primitive("uv_sphere", "USP_Egg", scale=(1, 1, 2))
    primitive("cylinder", "UCP_Floor", scale=(0.5, 0.5, 2))
    add_mesh("UCX_Floor")
    path = new_project(tmp_path, editor) / "Floor.fbx"
    exported(path)
    prefab = path.with_suffix(".prefab")
    mesh = f"{{fileID: {hashed_id('Mesh', 'Floor-col')}, guid: {guid_of(path)}, type: 3}}"
    expected = {
        "": ("MeshCollider", {"m_Convex": "0", "m_Mesh": mesh}),
        "UBX_Floor": ("BoxCollider", {"m_Size": "{x: 2, y: 6, z: 4}", "m_Center": "{x: -1, y: 0, z: 0}"}),
        "USP_Floor": ("SphereCollider", {"m_Radius": "1"}),
        "USP_Egg": ("MeshCollider", {"m_Convex": "1"}),
        "UCP_Floor": ("CapsuleCollider", {"m_Radius": "1", "m_Height": "2", "m_Direction": "1"}),
        "UCX_Floor": ("MeshCollider", {"m_Convex": "1"}),
    }
    colliders = colliders_in(prefab)
    assert len(colliders) == len(expected)
    for name, (kind, fields) in expected.items():
        assert colliders[game_object(name)][0] == kind
        assert fields.items() <= colliders[game_object(name)][1].items()
    assert prefab.read_text().count("addedObject:") == (len(expected) if editor.startswith("6000") else 0)
    assert nodes_in(path)["Floor-col"]["visible"]
    before = stamps(tmp_path)
    exported(path)
    assert stamps(tmp_path) == before


def test_work_in_unity_follows_a_collider_that_is_renamed_and_reshaped(crate):
    prefab = move(crate.with_suffix(".prefab"), crate.parent / "Prefabs" / "Box.prefab")
    guid, holder = guid_of(prefab), id_in(colliders_in(prefab)[game_object("UBX_Crate")][1]["m_GameObject"])
    replace_in(prefab, "m_IsTrigger: 0", "m_IsTrigger: 1")
    replace_in(prefab, "m_Center: {x: 0,", "m_Center: {x: 7,")
    text = re.sub(r"(guid: \w{32},) ", r"\1\n        ", prefab.read_text() + SCRIPT.format(holder))
    prefab.write_bytes(text.replace("\n", "\r\n").encode())
    before = stamps(crate.parent)
    exported(crate)
    assert stamps(crate.parent) == before

    box = bpy.data.objects["UBX_Crate"]
    box.name = "UBX_Crate_01"
    for vertex in box.data.vertices:
        vertex.co *= 2
    exported(crate)
    _, fields = colliders_in(prefab)[game_object("UBX_Crate_01")]
    assert (fields["m_IsTrigger"], fields["m_Size"], fields["m_Center"][:6]) == ("1", "{x: 4, y: 4, z: 4}", "{x: 7,")
    box.name = "UCX_Crate"
    exported(crate)
    kind, fields = colliders_in(prefab)[game_object("UCX_Crate")]
    assert (kind, fields["m_IsTrigger"], "m_Size" in fields) == ("MeshCollider", "1", False)
    assert SCRIPT.format(id_in(fields["m_GameObject"])) in prefab.read_text()
    assert guid_of(prefab) == guid
    assert not crate.with_suffix(".prefab").exists()

    bpy.data.objects.remove(box)
    before = stamps(crate.parent)
    assert api.export(crate).kept
    assert stamps(crate.parent) == before


def test_a_collider_goes_with_its_object_and_one_removed_in_unity_stays_away(crate):
    prefab = crate.with_suffix(".prefab")
    prefab.write_text(prefab.read_text().partition("--- !u!65 ")[0])
    hull = add_mesh("UCX_Crate")
    exported(crate)
    assert set(colliders_in(prefab)) == {game_object("UCX_Crate")}
    bpy.data.objects.remove(hull)
    bpy.data.objects.remove(bpy.data.objects["UBX_Crate"])
    exported(crate)
    assert [kind for kind, *_ in objects_in(prefab)] == ["PrefabInstance"]
    assert "m_AddedComponents: []" in prefab.read_text()


def test_the_root_follows_blender_until_a_scene_has_placed_the_variant(crate):
    prefab = crate.with_suffix(".prefab")
    bpy.data.objects["Crate"].location.x = 4
    bpy.data.objects["Crate"].rotation_euler.z = 1
    exported(crate)
    assert "m_LocalPosition.x\n      value: -4\n" in prefab.read_text()
    instance = objects_in(prefab)[0][1]
    write_prefab(crate.parent / "Level.unity", (ROOT_TRANSFORM ^ instance) % 2**63, guid=guid_of(prefab))
    bpy.data.objects["Crate"].rotation_euler.z = 2
    assert api.export(crate).kept


def test_a_prefab_that_is_not_ours_or_is_damaged_is_never_changed(tmp_path):
    add_mesh("UCX_Crate", parent=add("Crate"))
    path = new_project(tmp_path) / "Crate.fbx"
    theirs = write_prefab(path.with_suffix(".prefab"), 1)
    content = theirs.read_bytes()
    exported(path)
    ours = path.with_name("Crate_Colliders.prefab")
    assert theirs.read_bytes() == content
    assert len(colliders_in(ours)) == 1
    ours.write_text(damaged := ours.read_text() + "<<<<<<< HEAD\n")
    add_mesh("UCX_Crate_01")
    assert with_code(exported(path), "collider-prefab")[0].severity == "warning"
    assert ours.read_text() == damaged


def test_the_reports_name_the_prefab_to_place(crate):
    run = Run("export", [FileResult("crate.blend", exported(crate))])
    assert "place Crate.prefab in Unity, not the model" in as_text(run)


@pytest.mark.parametrize("name", ["UBX_Rock_LOD0", "UCX_Rock_LOD0_00"])
def test_a_collider_that_is_named_after_a_level_goes_with_its_piece(tmp_path, name):
    add_mesh("Rock_LOD0")
    add_mesh("Rock_LOD1")
    primitive("cube", name)
    assets = new_project(tmp_path)
    exported(assets / "Kit.fbx", preset="kit")
    assert [path.name for path in assets.glob("*.fbx")] == ["Kit_Rock.fbx"]
    assert len(colliders_in(assets / "Kit_Rock.prefab")) == 1
