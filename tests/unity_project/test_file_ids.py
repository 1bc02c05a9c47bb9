import json
import re
from dataclasses import replace

import pytest

from support.assets import meta_text, model, take
from trueup.unity_project.file_ids import hashed_id, unity_objects
from trueup.unity_project.imported_model import ImportedModel
from trueup.unity_project.model_meta import ModelMeta


def ids_of(asset, text=""):
    objects = unity_objects(ImportedModel(asset, ModelMeta(text)))
    return {(made.unity_class, made.name): made.ids[0] for made in objects}


def test_ids_that_unity_wrote():
    """From SebLague/Geographical-Adventures (MIT) and mixandjam/Batman-Arkham-Combat (MIT)."""
    ids = ids_of(model("Balloon", "Balloon/Frame", "Balloon/Prop", clips=[take("mixamo.com")]))
    assert ids["GameObject", "//RootNode"] == 919132149155446097
    assert ids["Transform", "//RootNode"] == -8679921383154817045
    assert ids["MeshRenderer", "//RootNode"] == -7511558181221131132
    assert ids["MeshRenderer", "Frame"] == -4897732323685117858
    assert ids["Mesh", "Prop"] == 6137355136254748870
    assert ids["AnimationClip", "mixamo.com"] == -203655887218126122


def test_ids_of_many_nodes_are_those_that_each_has_alone():
    names = [f"{'x' * length}{number:02}" for length in range(70) for number in range(15)]
    ids = ids_of(model(*names))
    assert [ids["GameObject", name] for name in names] == [
        hashed_id("GameObject", f"//RootNode/root/{name}") for name in names
    ]


def test_every_recorded_id(corpus):
    """Each is given by a model that has the node, or the name, that the recorded text speaks of."""
    count = 0
    for row in json.loads((corpus / "file_ids.json").read_text())["rows"]:
        meta = ModelMeta(meta_text(generation=row["fileIdsGeneration"] or 1))
        for file_id, text in row["ids"]:
            unity_class, identifier = re.fullmatch(r"Type:(\w+)->(.*)0", text).groups()
            assert hashed_id(unity_class, identifier) == int(file_id)
            count += 1
            if unity_class in ("GameObject", "Transform", "MeshRenderer", "Mesh"):
                names = identifier.removesuffix(f"/{unity_class}").removeprefix("//RootNode").removeprefix("/root")
                names = [name for name in names.split("/") if name]
                asset = model("Top", *("Top" + "/X" * depth for depth in range(1, len(names) + 1)))
                nodes = (
                    asset.nodes[0],
                    *(node._replace(name=n) for node, n in zip(asset.nodes[1:], names, strict=True)),
                )
                objects = unity_objects(ImportedModel(replace(asset, nodes=nodes), meta))
                assert (int(file_id),) in [made.ids for made in objects], text
    assert count == 638


def test_a_table_comes_before_the_hash():
    old = "  fileIDToRecycleName:\n    100002: Door\n    4300000: Door\n"
    new = "  internalIDToNameTable:\n  - first:\n      4: 400002\n    second: Door\n"
    ids = ids_of(model("Door", "Wall"), meta_text(generation=1, more=old + new))
    assert [ids[kind, "Door"] for kind in ("GameObject", "Mesh", "Transform")] == [100002, 4300000, 400002]
    assert ids["Transform", "Wall"] == hashed_id("Transform", "Wall")


@pytest.mark.parametrize(
    ("strategy", "paths"),
    [(0, ["a", "a/b", "a/b/Gun 2", "a/Gun", "a/Gun 1"]), (1, ["a", "a/b", "a/b/Gun", "a/Gun", "a/Gun 1"])],
)
def test_repeated_names_are_numbered(strategy, paths):
    meta = ModelMeta(meta_text(more=f"    nodeNameCollisionStrategy: {strategy}\n    preserveHierarchy: 1\n"))
    imported = ImportedModel(model("a", "a/b", "a/b/Gun", "a/Gun", "a/Gun"), meta)
    assert imported.paths == paths
    ids = [made.ids for made in unity_objects(imported)]
    assert len(ids) == len(set(ids))
