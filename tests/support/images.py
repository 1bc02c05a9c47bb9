"""Images, and meshes that use them."""

import bpy

from .scenes import add_mesh


def textured(name, image, through=None):
    material = bpy.data.materials.new(name)
    if bpy.app.version < (5, 0, 0):
        material.use_nodes = True
    nodes, links = material.node_tree.nodes, material.node_tree.links
    source = nodes.new("ShaderNodeTexImage")
    source.image = image
    if through:
        links.new(source.outputs[0], (source := nodes.new(through)).inputs["Color"])
    links.new(source.outputs[0], nodes["Principled BSDF"].inputs["Base Color"])
    add_mesh(name).data.materials.append(material)


def image_on_disk(file, colour=(1, 0, 0, 1)):
    made = bpy.data.images.new("Made", 2, 2)
    made.generated_color = colour
    file.parent.mkdir(parents=True, exist_ok=True)
    made.save(filepath=str(file))
    bpy.data.images.remove(made)
    return bpy.data.images.load(str(file))
