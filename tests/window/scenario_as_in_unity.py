"""From an export's warning to the overlay As in Unity on the worst frame, then scrubbing, editing and going back."""

import bpy

from support.models import mannequin
from support.scenes import key, push_down, state
from trueup.findings import length_text
from trueup.ui.as_in_unity.reading import reading
from trueup.ui.checking.rows import chosen_finding
from trueup.ui.common import revision


def twisting_hero():
    """Its forearm and chest twist under Preserve Volume, in an action that is stashed."""
    rig = mannequin(voxel=0.02)
    bones = rig.pose.bones
    bpy.data.objects["Body"].modifiers[0].use_deform_preserve_volume = True
    key(bones["chest"], "rotation_quaternion", {1: (1, 0, 0, 0), 12: (0.87, 0, 0, 0.5), 20: (1, 0, 0, 0)})
    key(bones["forearm_fk.R"], "rotation_quaternion", {1: (1, 0, 0, 0), 12: (0.64, 0.77, 0, 0), 20: (1, 0, 0, 0)})
    push_down(rig, "Twist", mute=True)
    key(bones["torso"], "location", {1: (0, 0, 0), 10: (0, 0, -0.04)})
    rig.animation_data.action.name = "Idle"
    rig.data.collections_all["Root"].is_solo = True
    bpy.context.scene.frame_set(5)
    return rig


def worst(window):
    with window.context():
        return max((skin.worst_metres for skin in reading(bpy.context).skins), default=None)


def red_pixels(window):
    return sum(window.pixels_in(window.area, (0.9 * light, 0.2 * light, 0.05), 0, 400) for light in (0.7, 0.85))


def play(window):
    scene = bpy.context.scene
    with window.context():
        rig = twisting_hero()
        bpy.ops.trueup.export_fbx(filepath=str(window.pictures.parent / "twist.fbx"), remember=True)
    pose = state()["objects"]["rig"][1]
    window.look_at((0.25, 0, 1.3), 2.2, tilt=82, turn=-20)
    yield from window.open_only("Findings")
    yield from window.click("Body: deform differs")
    yield from window.wait_for(lambda: worst(window), 30)
    finding = chosen_finding(bpy.context)
    assert (rig.animation_data.action.name, scene.frame_current) == ("Twist", finding.frames[0])
    at_worst = worst(window)
    assert abs(at_worst - finding._size) < 0.002, (length_text(at_worst), finding.message)
    yield from window.open_only("Findings", "Clips", "As in Unity")
    yield from window.picture("as_in_unity")
    assert red_pixels(window) > 200

    yield from window.xdotool("mousemove", 300, 500, "key", "shift+Left")
    assert (scene.frame_current, worst(window) < at_worst / 4) == (1, True)
    assert red_pixels(window) < 50

    bpy.data.objects["Body"].modifiers[0].use_deform_preserve_volume = False
    scene.frame_set(finding.frames[0])
    assert worst(window) is None
    yield from window.wait_for(lambda: worst(window), 30)
    assert worst(window) < at_worst

    # Playback alone is no edit, so the meshes are not read again and the number stays.
    with window.context():
        bpy.ops.screen.animation_play()
    counts = []
    for _ in range(4):
        yield from window.wait_for(lambda start=scene.frame_current: scene.frame_current != start, 30)
        counts.append(revision.edits())
    assert counts[1] == counts[-1], counts
    yield from window.wait_for(lambda: worst(window) is not None, 30)
    with window.context():
        bpy.ops.screen.animation_cancel()
    yield from window.click("Back to Idle")
    assert (rig.animation_data.action.name, scene.frame_current, state()["objects"]["rig"][1]) == ("Idle", 5, pose)
