"""Builds small actions, and reads the takes of an export with ufbx."""

import bpy

from trueup import api

from .exports import problems
from .judges import read_with_ufbx
from .scenes import key, state


def slide(obj, name=None, first=1, last=13):
    """Key an object to go 2 m along X at an even speed."""
    key(obj, "location", {first: (0, 0, 0), last: (2, 0, 0)}, "LINEAR")
    return _named(obj, name)


def swing(rig, bone, name=None, last=13):
    key(rig.pose.bones[bone], "rotation_quaternion", {1: (1, 0, 0, 0), last: (0.8, 0.6, 0, 0)})
    return _named(rig, name)


def _named(obj, name):
    obj.animation_data.action.name = name or obj.animation_data.action.name
    return obj


def shelved(obj, name):
    """Take the active action off an object, and keep it by a fake user."""
    action = _named(obj, name).animation_data.action
    action.use_fake_user, obj.animation_data.action = True, None
    return action


def export_auto(path, **options):
    """An export that leaves the scene as it was, and that the proof agrees with."""
    before, result = state(), api.export(path, **{"clips": "auto"} | options)
    assert state() == before
    assert not problems(result), problems(result)
    assert not [finding.message for finding in result.findings if finding.code.startswith("clip-")]
    return result


def lengths(path):
    """In the scene's frames, by take and in the order of the file."""
    rate = bpy.context.scene.render.fps
    return {name: round(rate * (stop - start)) for name, start, stop in read_with_ufbx(path)["takes"]}


def position(path, take, frames_in, node):
    """The node's X in the world, some frames into a take."""
    pose = read_with_ufbx(path, [(take, frames_in / bpy.context.scene.render.fps)])["poses"][0]
    return round(pose[node]["world"][0][3], 4)
