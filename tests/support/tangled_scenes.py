"""Seeded scenes with what exporters trip over: rigs, IK, drivers, instances on bones, mirrors and right angles."""

import bpy
import numpy as np

from .scenes import MODES, add, add_camera, add_light, add_mesh, add_rig, add_skin, drive, key, push_down, turn

BONES = ("Hip", "Arm", "Hand")
STRAIGHT = {
    "Hip": ((0, 0, 0), (0, 0, 1), None),
    "Arm": ((0, 0, 1), (1, 0, 1), "Hip"),
    "Hand": ((1, 0, 1), (1, 1, 1), "Arm"),
}


class _Builder:
    def __init__(self, seed):
        self.random, self.made = np.random.default_rng(seed), []
        self.square = seed % 2 == 1

    def chance(self, share):
        return self.random.random() < share

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def scatter(self, target):
        target.rotation_mode = self.pick(MODES)
        target.location = self.random.uniform(-2, 2, 3)
        turn(target, 90 * self.random.integers(-2, 3, 3) if self.square else self.random.uniform(-180, 180, 3))
        if self.chance(0.3):
            target.scale = self.random.uniform(0.6, 1.5, 3)
        if self.chance(0.15):
            target.scale = np.multiply(target.scale, self.random.choice((-1, 1), 3))
        if self.chance(0.15):
            target.rotation_mode = "XYZ"
            drive(target, "rotation_euler", int(self.random.integers(3)), self.pick(("pi", "pi / 2", "frame / 7")))
        if self.chance(0.1):
            key(target, "location", {2: self.random.uniform(-2, 2, 3), 5: self.random.uniform(-2, 2, 3)})

    def rig(self, name, **options):
        rig = add_rig(name, STRAIGHT if self.square else None, **options)
        for bone in rig.pose.bones:
            self.scatter(bone)
        if self.made and self.chance(0.5):
            reach = rig.pose.bones["Hand"].constraints.new("IK")
            reach.target, reach.chain_count = self.pick(self.made), 2
        if self.chance(0.6):
            self.made.append(add_skin(f"{name} skin", rig, location=self.random.uniform(-1, 1, 3)))
        return rig

    def instancer(self, name):
        kit = bpy.data.collections.new(name)
        kit.instance_offset = self.random.uniform(-1, 1, 3) * self.chance(0.5)
        box = self.pick((add_mesh, add_mesh, add_light))(f"{name} box", collection=kit)
        for part in (box, add_mesh(f"{name} lid", collection=kit, parent=box)):
            self.scatter(part)
        if (kits := [obj.instance_collection for obj in self.made if obj.instance_collection]) and self.chance(0.4):
            inner = add(
                f"{name} inner", collection=kit, instance_type="COLLECTION", instance_collection=self.pick(kits)
            )
            self.scatter(inner)
        return add(name, instance_type="COLLECTION", instance_collection=kit)

    def add_one(self, name):
        parents = list(self.made)
        new = self.pick((add, add_mesh, add_camera, add_light, self.rig, self.rig, self.instancer))(name)
        self.scatter(new)
        if parents and self.chance(0.75):
            new.parent = self.pick(parents)
            if new.parent.pose and self.chance(0.8):
                new.parent_type, new.parent_bone = "BONE", self.pick(BONES)
            if self.chance(0.3):
                bpy.context.view_layer.update()
                new.matrix_parent_inverse = new.parent.matrix_world.inverted_safe()
        if new.animation_data and new.animation_data.action and self.chance(0.2):
            push_down(new, f"{name} strip")
        self.made.append(new)


def tangled_scene(seed, count=10):
    """Odd seeds turn by right angles alone."""
    builder, scene = _Builder(seed), bpy.context.scene
    scene.frame_end = 6
    for number in range(count):
        builder.add_one(f"Thing {number}")
    scene.frame_set(4)
