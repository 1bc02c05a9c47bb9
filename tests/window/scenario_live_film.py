"""Films a warning as it appears: a turret is tipped over the top and keyed. Then the wrench mends it."""

import bpy
import numpy as np
from PIL import Image

from support.live import listed_warnings
from support.models import cannon
from support.scenes import key


def play(window):
    scene, shots = bpy.context.scene, []

    def shoot(milliseconds):
        yield from window.settle()
        shots.append((window.grab().convert("RGB").crop((215, 80, 1400, 978)), milliseconds))

    yield from window.with_editor("TIMELINE", 0.16)
    with window.context():
        turret = cannon()
    turret.rotation_mode, scene.frame_end = "YXZ", 30
    start, end = np.array((-20, 0, -20)), np.array((-125, 30, 40))
    key(turret, "rotation_euler", {1: start, 30: start})
    scene.frame_set(30)
    window.look_at((0, 0, 1.3), 5.2, tilt=78, turn=-65)
    yield from window.open_only("Transform in Unity", "Findings")
    yield from window.show_all_keys("TIMELINE")
    yield from shoot(700)
    for angles in np.linspace(start, end, 15)[1:]:
        turret.rotation_euler = np.radians(angles)
        yield from shoot(450 if abs(angles[0] + 90) < 4 else 130)
    assert listed_warnings() == []
    key(turret, "rotation_euler", {30: end})
    yield from window.wait_for(lambda: listed_warnings() == ["gimbal-lock"])
    yield from shoot(2500)
    yield from window.click("Turret: gimbal lock", x_from_right=72)
    yield from shoot(1800)
    yield from window.xdotool("key", "q")
    yield from window.wait_for(lambda: turret.rotation_mode == "QUATERNION" and not listed_warnings())
    yield from shoot(2000)
    save_gif(window.pictures / "live_warning.gif", shots)


def save_gif(path, shots):
    """The frames share one palette, which has the meter's yellow and red, so each stores only what has changed."""
    images, durations = zip(*shots, strict=True)
    palette = Image.fromarray(np.vstack(images[::-3])).quantize(200, Image.Quantize.MAXCOVERAGE, kmeans=2)
    frames = [image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images]
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=durations, loop=0)
    assert path.stat().st_size < 700_000
