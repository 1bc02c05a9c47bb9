"""What materials add to an export into a Unity project, and what a second export of baked ones costs."""

import shutil
import tempfile
from pathlib import Path

import bpy
import numpy as np

from trueup import api

from .measure import Figure, best_of
from .scenes import crates, skinned_rig


def run():
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, "Project")

        def again(runs=1):
            return best_of(runs, lambda: api.export(project / "Assets" / "model.fbx"))

        def first(runs=1):
            return min(_empty_project(project) or again() for _ in range(runs))

        def without_and_with(work, objects, count):
            bare, bare_again = first(2), again(2)
            _assign(objects, [_exact_material(Path(folder), number) for number in range(count)])
            yield Figure(f"First export, {work} with {count} exact materials", first(2), "Without materials", bare)
            yield Figure("Second export of that", again(2), "Without materials", bare_again)

        skinned_rig(60, 1000, 50_000)
        yield from without_and_with("the 60-bone rig", [bpy.context.view_layer.objects.active], 4)
        yield from without_and_with("1,000 objects", crates(1000), 20)

        _assign(crates(4), [_baked_material(number) for number in range(4)])
        baking = first()
        yield Figure("Second export, 4 materials baked on their meshes", again(3), "The first export", baking)


def _empty_project(project):
    shutil.rmtree(project, ignore_errors=True)
    for name in ("Assets", "ProjectSettings"):
        (project / name).mkdir(parents=True)
    (project / "ProjectSettings" / "ProjectVersion.txt").write_text("m_EditorVersion: 2022.3.10f1\n")


def _assign(objects, materials):
    """Deal the materials out. An object that gets several has them on its faces in turn."""
    for number in range(max(len(objects), len(materials))):
        objects[number % len(objects)].data.materials.append(materials[number % len(materials)])
    for mesh in (obj.data for obj in objects):
        slots = np.arange(len(mesh.polygons), dtype=np.int32) % len(mesh.materials)
        mesh.polygons.foreach_set("material_index", slots)


def _new_material(number):
    """Returns its node tree and its Principled BSDF too."""
    material = bpy.data.materials.new(f"Material {number}")
    if bpy.app.version < (5, 0, 0):
        material.use_nodes = True
    shader = material.node_tree.nodes["Principled BSDF"]
    shader.inputs["Base Color"].default_value = (number / 20, 0.3, 0.5, 1)
    return material, material.node_tree, shader


def _exact_material(folder, number):
    """One in four has a colour map of its own, 512 pixels square. The others have plain values."""
    material, tree, shader = _new_material(number)
    if number % 4 == 0:
        painted = bpy.data.images.new("Painted", 512, 512)
        pixels = 0.5 + 0.4 * np.sin(np.arange(512 * 512)[:, None] * (0.01, 0.02, 0.03, 0) + (number, 0, 0, 1))
        pixels[:, 3] = 1
        painted.pixels.foreach_set(pixels.astype(np.float32).ravel())
        painted.save(filepath=str(folder / f"colour{number}.png"))
        texture = tree.nodes.new("ShaderNodeTexImage")
        texture.image = bpy.data.images.load(str(folder / f"colour{number}.png"))
        tree.links.new(texture.outputs["Color"], shader.inputs["Base Color"])
    return material


def _baked_material(number):
    """Noise gives its colour, its roughness and a bump."""
    material, tree, shader = _new_material(number)
    noise, bump = tree.nodes.new("ShaderNodeTexNoise"), tree.nodes.new("ShaderNodeBump")
    noise.inputs["Scale"].default_value = 3 + number
    tree.links.new(noise.outputs["Color"], shader.inputs["Base Color"])
    tree.links.new(noise.outputs[0], shader.inputs["Roughness"])
    tree.links.new(noise.outputs[0], bump.inputs["Height"])
    tree.links.new(bump.outputs[0], shader.inputs["Normal"])
    return material
