"""Fast spins and quick moves reach Unity, which resamples each clip at the frame rate of its file."""

import bpy
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support.clips import export_auto, lengths, position, slide
from support.exports import Y_UP
from support.findings import turned
from support.judges import read_with_ufbx
from support.scenes import add, add_mesh, add_rig, add_skin, drive, key
from trueup import api
from trueup.motion.playback import unity_playback

META = f"""fileFormatVersion: 2
guid: {"a" * 32}
ModelImporter:
  serializedVersion: 22200
  meshes:
    globalScale: 1
  animations:
    clipAnimations:
    - serializedVersion: 16
      name: Start
      takeName: Scene
      firstFrame: 2
      lastFrame: 5
"""


@pytest.fixture
def wheel(scene, path):
    scene.frame_end = 9
    add("Ground")
    return add_mesh("Wheel")


def spin(wheel, degrees_a_frame):
    key(wheel, "rotation_euler", {1: (0, 0, 0), 9: (0, 0, 8 * degrees_a_frame)}, "LINEAR")


def rate(path):
    return round(read_with_ufbx(path)["fps"])


def degrees_off_in_unity(path, obj):
    """Between Blender and the file, read by ufbx on each of its frames and played by Unity's recorded rule."""
    steps = rate(path) // 24
    poses = read_with_ufbx(path, [("Scene", key / (24 * steps)) for key in range(8 * steps + 1)])["poses"]
    frames = np.arange(0, 8, 0.07)
    played = Rotation.from_quat(unity_playback([pose[obj.name]["rotation"] for pose in poses], frames * steps))
    wanted = []
    for frame in frames:
        bpy.context.scene.frame_set(1 + int(frame), subframe=frame % 1)
        wanted.append(Y_UP["-Y"] @ np.array(obj.matrix_world)[:3, :3] @ Y_UP["-Y"].T)
    return np.degrees((played.inv() * Rotation.from_matrix(wanted)).magnitude()).max()


def drifts(result):
    return [found for found in result.findings if found.code == "playback-drift" and "poses a second" in found.message]


@pytest.mark.parametrize("degrees", [200, 360, 720, 1000])
def test_a_fast_spin_plays_forward(wheel, path, degrees):
    spin(wheel, degrees)
    assert not drifts(export_auto(path))
    assert (rate(path) > 24, lengths(path)) == (True, {"Scene": 8})
    assert degrees_off_in_unity(path, wheel) < 5


def test_a_driven_spin_plays_forward(wheel, path):
    drive(wheel, "rotation_euler", 2, "frame * 5")
    assert not drifts(export_auto(path))
    assert degrees_off_in_unity(path, wheel) < 5


def test_a_move_between_two_frames_arrives(wheel, path):
    key(wheel, "rotation_euler", {1: (0, 0, 0), 4: (0, 0, 0), 4.5: (0, 0, 40), 5: (0, 0, 0)})
    export_auto(path)
    assert degrees_off_in_unity(path, wheel) < 5
    wheel.animation_data_clear()
    key(wheel, "location", {1: (0, 0, 0), 4: (0, 0, 0), 4.5: (1, 0, 0), 5: (0, 0, 0)})
    export_auto(hop := path.with_stem("hop"))
    assert position(hop, "Scene", 3.5, "Wheel") == pytest.approx(1)


def wraps_around(obj):
    key(obj, "rotation_euler", {frame: (0, 0, (165 + 4 * frame + 180) % 360 - 180) for frame in range(1, 10)}, "LINEAR")


def changes_sign(obj):
    obj.rotation_mode = "QUATERNION"
    key(
        obj,
        "rotation_quaternion",
        {frame: turned(4 * frame, -1 if frame == 4 else 1) for frame in range(1, 10)},
        "LINEAR",
    )


def steps(obj):
    key(obj, "rotation_euler", {1: (0, 0, 0), 4: (0, 0, 170), 5: (0, 0, 20), 7.5: (0, 0, 120)}, "CONSTANT")


def jumps(obj):
    drive(obj, "rotation_euler", 2, "frame / 20 + 2 * (frame > 4.2)")


@pytest.mark.parametrize("move", [lambda obj: spin(obj, 40), wraps_around, changes_sign, steps, jumps])
def test_what_a_finer_file_would_not_improve_keeps_the_scenes_rate(wheel, path, move):
    move(wheel)
    assert (drifts(export_auto(path)), rate(path)) == ([], 24)


@pytest.mark.parametrize("flip", [wraps_around, changes_sign])
def test_a_finer_file_does_not_bring_a_flip_into_unity(wheel, path, flip):
    spin(wheel, 200)
    flip(add_mesh("Vane"))
    assert not drifts(export_auto(path))
    poses = read_with_ufbx(path, [("Scene", key / rate(path)) for key in range(8 * rate(path) // 24)])["poses"]
    vane = Rotation.from_quat([pose["Vane"]["rotation"] for pose in poses])
    assert np.degrees((vane[:-1].inv() * vane[1:]).magnitude()).max() < 4


def test_only_the_file_that_needs_it_is_finer_and_a_control_bone_needs_nothing(wheel, path):
    spin(wheel, 200)
    slide(add_mesh("Door", parent=add("Frame")), last=9)
    bones = {"Hip": ((0, 0, 0), (0, 0, 1), None), "Dial": ((1, 0, 0), (1, 0, 1), None)}
    body = add_skin("Body", rig := add_rig("Rig", bones))
    body.vertex_groups.remove(body.vertex_groups["Dial"])
    body.vertex_groups["Hip"].add(range(4), 1, "REPLACE")
    rig.pose.bones["Dial"].rotation_mode = "XYZ"
    spin(rig.pose.bones["Dial"], 200)
    for _ in range(2):
        export_auto(path, split="object")
    assert [rate(path.with_stem(f"model_{name}")) > 24 for name in ("Wheel", "Frame", "Rig")] == [True, False, False]


def test_a_meta_that_is_not_written_holds_the_rate_and_the_proof_tells(wheel, path):
    spin(wheel, 10)
    export_auto(path)
    path.with_suffix(".fbx.meta").write_text(META)
    spin(wheel, 200)
    (finding,) = drifts(result := api.export(path))
    assert (rate(path), finding.object, finding.severity, result.proofs[0].matches) == (24, "Wheel", "warning", True)


def test_a_clip_that_was_trimmed_in_unity_keeps_its_times(wheel, path):
    spin(wheel, 10)
    export_auto(path)
    (meta := path.with_suffix(".fbx.meta")).write_text(META)
    spin(wheel, 200)
    export_auto(path, meta=True)
    steps = rate(path) // 24
    assert f"firstFrame: {2 * steps}\n      lastFrame: {5 * steps}\n" in meta.read_text()
    spin(wheel, 10)
    export_auto(path)
    assert rate(path) == 24 * steps > 24
