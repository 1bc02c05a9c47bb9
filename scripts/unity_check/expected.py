"""What Unity should show for each test model. Every value is read from the files that the export wrote."""

import re
from typing import NamedTuple

import numpy as np

from trueup.fbx.read.asset import read_fbx
from trueup.jobs.inspect_fbx import inspect_fbx
from trueup.report.wording import number, numbers
from trueup.unity_project.model_meta import ModelMeta

_STANDARD_MODES = ("Opaque", "Cutout", "Fade", "Transparent")


class Check(NamedTuple):
    where: str
    value: str
    meaning: str
    """What it means if Unity shows something else."""


class Model:
    """An exported file, as True Up expects Unity to import it."""

    def __init__(self, path):
        self.path, self.asset, self.meta = path, read_fbx(path), ModelMeta.beside(path)
        self._nodes = {node.name: node for node in inspect_fbx(path, {}).nodes}

    def index(self, name):
        return [node.name for node in self.asset.nodes].index(name)

    def written(self, name):
        return self.asset.nodes[self.index(name)]

    def place(self, name, component):
        """Where to find a component of a node, once the model is in the Hierarchy."""
        return f"Hierarchy: {self.path.stem}/{self._nodes[name].path}".rstrip("/") + f" > {component}"

    def transform(self, name, meaning):
        node = self._nodes[name]
        position, rotation, scale = (numbers(v, 3) for v in (node.local_position, node.local_euler, node.local_scale))
        return Check(self.place(name, "Transform"), f"Position {position}, Rotation {rotation}, Scale {scale}", meaning)

    def played(self, name, frame):
        """A node on a frame of the file's only clip, counted from its start as Unity counts."""
        [clip] = self.asset.clips
        nodes = inspect_fbx(self.path, {}, clip.start * self.asset.frame_rate + frame).nodes
        return next(node for node in nodes if node.name == name)

    def keyed(self, name, channel, frame):
        """The value of a node's visibility or light on such a frame."""
        [clip] = self.asset.clips
        [curve] = (one for one in clip.appearance if (one.channel, one.target) == (channel, self.written(name).id))
        return float(curve.at(np.array([clip.start + frame / self.asset.frame_rate]))[0])


def _tick(is_on):
    return "ticked" if is_on else "not ticked"


def _field(path, key):
    """The numbers of a key in one of Unity's text files."""
    value = re.search(rf"\b{key}: (.*)", path.read_text(encoding="utf-8"))[1]
    return [float(found) for found in re.findall(r"-?[\d.]+", value)]


def mirror(model):
    yield model.transform(
        "Mirrored", "Unity moves a mirror to another axis. The model looks right, but True Up shows other numbers."
    )


def shot(model):
    camera, lamp = model.written("View"), model.written("Lamp").light
    yield model.transform(camera.name, "Exported cameras look the wrong way. This one should look at the cube.")
    yield Check(
        model.place(camera.name, "Camera > Focal Length"),
        number(camera.camera.focal_length),
        "Exported cameras frame another picture than in Blender.",
    )
    yield Check(
        model.place("Lamp", "Light"),
        f"Range {number(lamp.range, 2)}, Intensity {number(lamp.power)}",
        "Exported lamps are too bright or too dim, or reach too far.",
    )


def hidden(model):
    for name, meaning in (
        ("Cover", "Objects that are disabled in Blender show in Unity."),
        ("Shown", "The children of a disabled object vanish with it, though Blender shows them."),
    ):
        yield Check(model.place(name, "Mesh Renderer"), _tick(model.written(name).visible), meaning)


def crate(model):
    prefab = model.path.with_suffix(".prefab")
    yield Check(
        model.place("Crate", "Mesh Renderer > Materials"),
        ", ".join(model.asset.material_order(model.index("Crate"))),
        "Unity orders materials otherwise, so after a new export a prefab's materials may land on other faces.",
    )
    yield Check(
        model.place("UBX_Crate", "Box Collider"),
        f"Center {numbers(_field(prefab, 'm_Center'))}, Size {numbers(_field(prefab, 'm_Size'))}",
        "If the component is missing, Unity does not accept the prefab, and models arrive without their colliders.",
    )


def rock(model):
    yield Check(
        model.place("Rock", "LOD Group"),
        ", ".join(f"LOD {node.name.rpartition('_LOD')[2]}" for node in model.asset.nodes if node.mesh is not None),
        "All levels of detail are drawn at once, or some never.",
    )


def fence(model):
    material = model.path.parent / "Materials" / "Fence.mat"
    [mode], [cutoff] = _field(material, "_Mode"), _field(material, "_Cutoff")
    yield Check(
        "Project: Materials/Fence > the top of the Inspector",
        f"Rendering Mode {_STANDARD_MODES[int(mode)]}, Alpha Cutoff {number(cutoff)}",
        "Leaves and fences arrive solid. In the Scene view this cube should have gaps, even before you select it.",
    )


def metal(model):
    [material] = model.asset.materials
    yield Check(
        f"Project: unfold {model.path.stem}, select {material.name} > Metallic",
        number(material.metallic),
        "A metal that stays inside the FBX arrives as plastic. Materials with a .mat are not affected.",
    )


def signal(model):
    [clip], [entry], rate = model.asset.clips, model.meta.clip_entries, model.asset.frame_rate
    [event], [curve] = entry.items("events"), entry.items("curves")
    seconds = clip.stop - clip.start
    tab = f"Project: {model.path.stem} > Animation tab"
    yield Check(
        f"{tab} > Length",
        f"{seconds:.3f}, at {number(rate)} FPS",
        "Clips at other rates than 24, 25, 30 and 60 are cut short, or play at the wrong speed.",
    )
    yield Check(
        f"{tab} > Events",
        f"One event, {event.text('functionName')}, {float(event.text('time')):.0%} of the way along",
        "Markers, such as footsteps, are lost or come at the wrong time.",
    )
    first, *_, last = (number(float(key.text("value"))) for key in curve.items("curve/curve"))
    yield Check(
        f"{tab} > Curves",
        f"One curve, {curve.text('name')}, from {first} to {last}",
        "Keyed custom properties do not reach the Animator.",
    )
    middle = round(seconds * rate / 2)
    frames, on_both = (middle - 1, middle), f"on frames {middle - 1} and {middle}"
    yield Check(
        model.place("Step", f"Transform > Position Y, {on_both}"),
        " and then ".join(number(model.played("Step", frame).local_position[1]) for frame in frames),
        "Stepped keys are smoothed. The Animation window's Curves should show an upright step, and no slope.",
    )
    yield Check(
        model.place("Flash", f"Mesh Renderer, {on_both}"),
        " and then ".join(_tick(model.keyed("Flash", "visibility", frame)) for frame in frames),
        "Keys on visibility do not play, or play a frame off.",
    )
    yield Check(
        model.place("Glow", f"Light > Intensity, on frame {middle}"),
        number(model.keyed("Glow", "light_power", middle)),
        "Keys on lights do not play, or play at another strength.",
    )


def figure(model):
    [clip] = model.asset.clips
    last = round((clip.stop - clip.start) * model.asset.frame_rate)
    yield Check(
        model.place("Tail", f"Transform > Rotation, on frame {last}"),
        numbers(model.played("Tail", last).local_euler, 1),
        "A Humanoid's tail, hair and props lose their motion. Up to 0.5° is only Unity's compression.",
    )
    yield Check(
        f"Project: {model.path.stem} > Rig tab > Configure…",
        f"{len(model.meta.human)} bones are filled in and green, and nothing says that it is not in T-pose",
        "Humanoids need their avatar mended by hand before they can share clips.",
    )
