"""The names of split files, levels of detail, reference images and leftovers."""

from pathlib import Path

import pytest

from support.exports import problems
from support.kits import add_collection, add_instance, nodes_in, with_code
from support.scenes import add, add_mesh, select
from trueup import api


def written(path, **options):
    result = api.export(path, **options)
    assert not problems(result)
    return sorted(Path(output).stem for output in result.outputs)


def test_a_pattern_names_the_files(path):
    add_mesh("Rock"), add_mesh("a/b"), add_mesh("{file}")
    assert written(path, split="object", name="SM_{Part}.FBX") == ["SM_Rock", "SM_a_b", "SM_{file}"]


@pytest.mark.parametrize("split", ["object", "collection"])
def test_levels_of_detail_share_a_file(path, split):
    for name in ("Rock_LOD1", "Rock_LOD0", "Rock_LOD10", "Rock_LOD0.001", "LODGE"):
        add_mesh(name, collection=add_collection(name))
    assert len(written(path, split=split)) == 5
    assert written(path, split=split, group_lods=True, name="{part}") == ["LODGE", "Rock", "Rock.001"]
    assert set(nodes_in(path.with_stem("Rock"))) == {"Rock_LOD0", "Rock_LOD1", "Rock_LOD10"}


def test_instances_keep_the_suffix_last(path):
    add_mesh("Rock_LOD1", collection=(source := add_collection("Source")))
    add_instance("Placed", source)
    written(path)
    assert "Placed|Rock_LOD1|Dupli|" in nodes_in(path)
    written(path, group_lods=True)
    assert "Placed|Rock|Dupli|_LOD1" in nodes_in(path)


@pytest.mark.parametrize("split", ["object", "collection"])
def test_a_lone_reference_image_gets_no_file(path, split):
    door = add_mesh("Door", collection=(doors := add_collection("Door")))
    add("Label", parent=door, collection=doors, empty_display_type="IMAGE")
    add("Blueprint", collection=add_collection("References"), empty_display_type="IMAGE")
    assert written(path, split=split) == ["model_Door"]
    assert set(nodes_in(path.with_stem("model_Door"))) == {"Door", "Label"}
    assert [item.name for item in api.export(path, split=split).left_out] == ["Blueprint"]


@pytest.mark.parametrize("name", ["{file}_{part}", "{part}"])
def test_the_file_of_a_renamed_part_is_reported_and_kept(path, name):
    rock, tree = add_mesh("Rock"), add_mesh("Tree")
    api.export(path.with_stem("model_big"), split="object")
    api.export(path.with_stem("model_all"))
    old = Path(api.export(path, split="object", name=name).outputs[0])
    select(tree)
    assert not with_code(api.export(path, split="object", name=name, selection=True), "leftover-file")
    rock.name = "Stone"
    (finding,) = with_code(api.export(path, split="object", name=name), "leftover-file")
    assert finding.message.startswith(f"{old.name} is left over")
    assert old.is_file()
