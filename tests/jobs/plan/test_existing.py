"""An export reads and parses each old file once, however many of its steps need that file."""

import shutil
import weakref
from collections import Counter
from pathlib import Path

import bpy
import pytest

from support.new_projects import new_project
from support.scenes import add_mesh, add_rig, add_skin, key
from trueup import api
from trueup.blender.data.context import SceneContext
from trueup.blender.state.remembered import forget_all
from trueup.fbx.read import document
from trueup.files.meta_text import MetaText
from trueup.jobs.export.targets import export_steps
from trueup.jobs.plan import existing
from trueup.settings.targets import Target
from trueup.steps import run_to_end


@pytest.fixture
def assets(scene, tmp_path):
    """The Assets folder for a scene that needs its old files for conventions, UVs, takes, the .meta and breaks."""
    add_mesh("Crate").modifiers.new("Bevel", "BEVEL")
    add_mesh("Lid", parent=bpy.data.objects["Crate"])
    add_skin("Body", rig := add_rig("Rig"))
    key(rig.pose.bones["Arm"], "rotation_quaternion", {1: (1, 0, 0, 0), 9: (0.8, 0.6, 0, 0)})
    return new_project(tmp_path / "Game")


@pytest.fixture
def opened(monkeypatch):
    """How often each file is opened for reading, by its name."""
    counts, real_open = Counter(), Path.open

    def counting_open(path, mode="r", *arguments, **keywords):
        counts[path.name] += "r" in mode
        return real_open(path, mode, *arguments, **keywords)

    monkeypatch.setattr(Path, "open", counting_open)
    return counts


def export_then_edit(assets, **options):
    outputs = [Path(output) for output in api.export(assets / "model.fbx", **options).outputs]
    forget_all()
    bpy.data.objects["Lid"].name = "Top"
    for obj in ("Crate", "Body"):
        bpy.data.objects[obj].data.vertices[0].co.z += 0.01
    return outputs


@pytest.mark.parametrize("options", [{}, {"split": "object"}, {"clip_files": True}, {"rig": "humanoid"}])
def test_each_old_file_is_read_and_parsed_once(assets, opened, monkeypatch, options):
    outputs = export_then_edit(assets, **options)
    old_contents = [path.read_bytes() for path in outputs]
    parsed, real_parse = Counter(), document.parse_binary
    monkeypatch.setattr(document, "parse_binary", lambda data: parsed.update([data]) or real_parse(data))
    old_metas = [path.with_name(f"{path.name}.meta").read_bytes().decode() for path in outputs]
    real_init = MetaText.__init__
    monkeypatch.setattr(MetaText, "__init__", lambda self, text: parsed.update([text]) or real_init(self, text))
    opened.clear()
    steps = export_steps(SceneContext.of(), Target(str(assets / "model.fbx")), options)
    while next(steps) != "Reading back":
        pass
    # The search for what refers to a model opens every .meta of the project too, but parses none.
    assert [opened[f"{path.name}.meta"] for path in outputs] == [2] * len(outputs)
    result = run_to_end(steps)
    assert "breaks-references" in {finding.code for finding in result.findings}
    assert [parsed[content] for content in old_contents] == [1] * len(outputs)
    assert [parsed[text] for text in old_metas] == [1] * len(outputs)
    assert [opened[path.name] for path in outputs] == [1] * len(outputs)
    assert opened["ProjectVersion.txt"] == 1


def test_old_models_are_freed_before_the_proof(assets, monkeypatch):
    export_then_edit(assets, split="object")
    alive, real_read = weakref.WeakValueDictionary(), existing.read_asset

    def noting_read(parsed, **options):
        return alive.setdefault(id(asset := real_read(parsed, **options)), asset)

    monkeypatch.setattr(existing, "read_asset", noting_read)
    steps = export_steps(SceneContext.of(), Target(str(assets / "model.fbx")), {"split": "object"})
    counts = {step: len(alive) for step in steps}
    assert (counts["Checking"], counts["Reading back"]) == (2, 0)


def test_old_files_beyond_the_memory_limit_are_read_again_to_the_same_effect(assets, opened, monkeypatch):
    outputs = export_then_edit(assets, split="object")
    monkeypatch.setattr(existing, "_MOST_BYTES_KEPT", 0)
    opened.clear()
    result = api.export(assets / "model.fbx", split="object")
    assert [opened[path.name] for path in outputs] == [1, 2]
    assert [finding.object for finding in result.findings if finding.code == "breaks-references"] == ["Lid"]


def test_an_old_file_that_changes_during_the_export_is_compared_as_it_is_then(assets, tmp_path):
    add_mesh("Barrel")
    api.export(tmp_path / "colleague.fbx")
    bpy.data.objects.remove(bpy.data.objects["Barrel"])
    api.export(assets / "model.fbx")
    steps = export_steps(SceneContext.of(), Target(str(assets / "model.fbx")), {})
    next(steps)
    shutil.copy(tmp_path / "colleague.fbx", assets / "model.fbx")
    assert "Barrel" in [finding.object for finding in run_to_end(steps).findings]
