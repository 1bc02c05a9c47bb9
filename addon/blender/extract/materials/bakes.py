"""An image that Cycles bakes when its pixels are asked for."""

import hashlib
from functools import cache, cached_property
from typing import Any, Literal

import numpy as np

from ....steps import Steps
from ....unity.batch.arrays import Flags, Floats
from ...data.context import SceneContext
from .coordinates import Tile, texture_matrix, textures_on_uv
from .cycles import TARGET_UV, Canvas, render
from .graph import Color, Node, Value, math, normal_map, vector_math, walk
from .images import SourceImage, encode_srgb

LARGEST_SIZE = 4096
# Raise this when a change to the code gives other pixels, so that earlier bakes are made again.
_RECIPE = 1
# Cycles bakes so many pixels in one step, in a second or two. That also bounds its memory.
_PIXELS_AT_ONCE = 2048 * 1024

Encoding = Literal["color", "value", "normal"]


class Bake:
    """The `Pixels` of one input of a material."""

    file = None

    def __init__(
        self,
        scene_context: SceneContext,
        name: str,
        value: Value,
        encoding: Encoding,
        canvas: Canvas,
        tile: Tile,
        default_size: int,
    ) -> None:
        self.name, self._scene_context, self._encoding, self._canvas = name, scene_context, encoding, canvas
        self._tile, self._default_size = tile, default_size
        self._textures, reads_only_textures = textures_on_uv([value])
        is_on_square = not len(canvas.mesh.normals)
        has_pattern = any(node.kind.startswith("Tex") and node.kind != "TexImage" for node in walk([value]))
        is_lined_up = bool(self._textures) and all(map(self._lines_up_with, self._textures))
        self._follows_textures = is_on_square and reads_only_textures and is_lined_up and not has_pattern
        self._value = value
        if encoding == "normal":
            # Unity takes its tangents from the mesh's UVs, whatever the tiling is.
            self._value = _in_tangent_space(value, "" if is_on_square else TARGET_UV)

    @property
    def is_pixelated(self) -> bool:
        return self._follows_textures and all(node.settings["interpolation"] == "Closest" for node in self._textures)

    @property
    def loses_detail(self) -> bool:
        """Whether its images repeat so often that the largest size holds less than half of their detail."""
        is_repeated = any(self._repeats(texture).max() > 2 for texture in self._textures)
        return is_repeated and bool(self._wanted_size().max() > 2 * LARGEST_SIZE)

    def digest(self) -> str:
        return self._digest

    def read(self) -> Steps[Floats]:
        for source in self._sources():
            yield "long"
            source.require_pixels()
        width, height = self._wanted_size().clip(1, max(LARGEST_SIZE, self._default_size)).tolist()
        pixels, rows = np.empty((height, width, 4), np.float32), max(1, _PIXELS_AT_ONCE // width)
        for first in range(0, height, rows):
            yield "long"
            strip = pixels[first : first + rows]
            target = (self._canvas.target * (1, height) - (0, first)) / (1, len(strip))
            strip[:] = render(self._scene_context, self._value, self._canvas._replace(target=target), width, len(strip))
        yield "long"
        is_baked = pixels[..., 3] > 0.5
        np.nan_to_num(pixels, copy=False).clip(0, 1, out=pixels)
        _fill_gaps(pixels, is_baked)
        pixels[..., 3] = 1
        if self._encoding == "color":
            encode_srgb(pixels[..., :3])
        return pixels

    @cached_property
    def _digest(self) -> str:
        if any(source.trouble for source in self._sources()):
            return ""
        size = None if self._follows_textures else self._default_size
        found = hashlib.sha256(repr((_RECIPE, self._encoding, size, _graph_digest(self._value))).encode())
        mesh, target, matrix = self._canvas
        layers = (*mesh.uvs, *mesh.colours)
        for indices in (mesh.corner_vertices, mesh.face_ends):
            found.update(indices.astype("<i4").tobytes())
        for array in (mesh.positions, matrix):
            found.update((array + 0.0).astype("<f4").tobytes())
        # Some modifiers give other last bits each time, so these are rounded to steps too fine to show.
        for array in (mesh.normals, target, *(layer.values for layer in layers)):
            found.update((np.floor(array.astype(np.float64) * 8192 + 0.382) + 0.0).astype("<f8").tobytes())
        return found.hexdigest()

    def _sources(self) -> list[SourceImage]:
        return list(dict.fromkeys(node.settings["image"] for node in walk([self._value]) if "image" in node.settings))

    def _repeats(self, texture: Node) -> Floats:
        """2×2: how much of a texture's width and height the bake crosses, along its own width and height."""
        matrix = texture_matrix(texture)
        assert matrix is not None
        return np.abs(matrix[:, :2] / self._tile.tiling)

    def _lines_up_with(self, texture: Node) -> bool:
        """Whether the bake holds whole, upright or quarter-turned copies of a texture, and so needs no more pixels."""
        repeats, matrix = self._repeats(texture), texture_matrix(texture)
        assert matrix is not None
        start = matrix @ (*np.divide(self._tile.offset, np.negative(self._tile.tiling)), 1)
        counts = np.append(repeats, 4 * start)
        return bool(np.allclose(counts, counts.round(), atol=1e-3) and np.count_nonzero(repeats.round()) == 2)

    def _wanted_size(self) -> Any:
        """The width and height that keep every pixel of the source images."""
        sizes = [
            np.linalg.norm(self._repeats(texture) * np.array(texture.settings["image"].size)[:, None], axis=0)
            for texture in self._textures
        ]
        if not self._follows_textures:
            sizes.append(np.full(2, self._default_size))
            for source in self._sources():
                tiles = np.abs(self._tile.tiling) if source.image.source == "TILED" else 1
                sizes.append(np.divide(source.size, tiles))
        return np.max(sizes, axis=0).round().astype(int)


def _in_tangent_space(normal: Value, uv_name: str) -> Value:
    """A normal as the colour of a normal map for the UV map with this name, in the frame that Unity builds."""

    def along_surface(color: Color) -> Value:
        # A Normal Map node moves its result to the world as a normal, which is wrong for a tangent under uneven scale.
        local = _transformed(normal_map(color, uv_name), "NORMAL", "WORLD", "OBJECT")
        return vector_math("NORMALIZE", _transformed(local, "VECTOR", "OBJECT", "WORLD"), None)

    tangent, up = along_surface((1.0, 0.5, 0.5)), normal_map(uv_name=uv_name)
    across = vector_math("CROSS_PRODUCT", up, tangent)
    handedness = math("SIGN", vector_math("DOT_PRODUCT", across, along_surface((0.5, 1.0, 0.5))), None)
    frame = {"X": tangent, "Y": vector_math("MULTIPLY", across, handedness), "Z": up}
    unit = vector_math("NORMALIZE", normal, None)
    parts = {name: vector_math("DOT_PRODUCT", unit, axis) for name, axis in frame.items()}
    return vector_math("ADD", vector_math("MULTIPLY", Node("CombineXYZ", "Vector", parts), 0.5), 0.5)


def _transformed(vector: Value, vector_type: str, source: str, target: str) -> Node:
    settings = {"vector_type": vector_type, "convert_from": source, "convert_to": target}
    return Node("VectorTransform", "Vector", {"Vector": vector}, settings)


def _graph_digest(value: Value) -> str:
    @cache
    def digest_of(part: Value) -> str:
        if not isinstance(part, Node):
            return repr(part)
        settings = dict(part.settings)
        if "image" in settings:
            settings["image"] = settings["image"].digest()
        text = repr((part.kind, part.output, sorted(settings.items()), list(map(digest_of, part.operands))))
        return hashlib.sha256(text.encode()).hexdigest()

    return digest_of(value)


def _fill_gaps(pixels: Floats, is_filled: Flags) -> None:
    """Extend each UV island by a margin, so that filtering and mipmaps show no seams. The rest gets the mean colour."""
    if is_filled.all() or not is_filled.any():
        return
    mean = pixels.mean(axis=(0, 1), where=is_filled[..., None], dtype=np.float64)
    start, end, whole = slice(None, -1), slice(1, None), slice(None)
    sides = [(start, whole), (end, whole), (whole, start), (whole, end)]
    for _ in range(max(4, max(is_filled.shape) // 128)):
        for gap, neighbour in zip(sides, (sides[1], sides[0], sides[3], sides[2]), strict=True):
            grown = np.nonzero(is_filled[neighbour] & ~is_filled[gap])
            pixels[gap][grown], is_filled[gap][grown] = pixels[neighbour][grown], True
    pixels[~is_filled] = mean
