"""Finds what a graph depends on, and the one tiling and offset through which Unity is to read all its images."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
from mathutils import Euler

from ....asset.materials import Wrap
from ....unity.batch.arrays import Floats
from .graph import Node, Value, as_color, blend_type_of, walk

Dependence = Literal["uv", "mesh", "scale", "rotation", "position"]
"""The last three are parts of the object's transform."""

WRAP_OF_EXTENSION: dict[str, Wrap] = {"REPEAT": "repeat", "MIRROR": "mirror", "EXTEND": "clamp", "CLIP": "clamp"}
# Images that repeat together only after more times than this are not worth a common tile.
_MOST_REPEATS = 8
_CLOSE = 1e-3


class Tile(NamedTuple):
    """The part of UV space that one image of a material covers: where uv * tiling + offset is between 0 and 1."""

    tiling: tuple[float, float] = (1.0, 1.0)
    offset: tuple[float, float] = (0.0, 0.0)
    wrap: Wrap = "clamp"

    @classmethod
    def around(cls, uvs: Floats) -> "Tile":
        """The fewest whole UV squares that hold these points."""
        if not len(uvs):
            return cls()
        low = np.floor(uvs.min(axis=0) + _CLOSE).astype(float)
        size = np.maximum(np.ceil(uvs.max(axis=0) - _CLOSE) - low, 1)
        return cls(tuple((1 / size).tolist()), tuple((0.0 - low / size).tolist()))

    @property
    def matrix(self) -> Floats:
        return np.column_stack([np.diag(self.tiling), self.offset])

    def fits(self, texture: Node) -> bool:
        """Whether an Image Texture node covers just this tile."""
        matrix = texture_matrix(texture)
        return matrix is not None and bool(np.abs(matrix - self.matrix).max() < 1e-5 * max(1, *map(abs, self.tiling)))


def dependences(values: Iterable[Value]) -> set[Dependence]:
    """Empty for graphs that give a constant."""
    return {dependence for node in walk(values) for dependence in dependences_of(node)}


def dependences_of(node: Node) -> tuple[Dependence, ...]:
    """What a node reads apart from its inputs."""
    match node.kind:
        case "UVMap":
            return ("uv",)
        case "NormalMap" if node.settings["space"] == "TANGENT":
            return ("uv",)
        case "Bump":
            return "uv", "scale"
        case "NewGeometry" if node.output in ("Pointiness", "Random Per Island", "Parametric"):
            return ("mesh",)
        case "NewGeometry" if node.output == "Position":
            return "mesh", "position"
        case "VectorTransform" if node.settings["vector_type"] == "POINT":
            return "mesh", "position"
        case "NewGeometry" | "NormalMap" | "Tangent" | "VectorTransform" | "Displacement" | "VectorDisplacement":
            return "mesh", "rotation"
        case "AmbientOcclusion" | "Bevel" | "Wireframe":
            return "mesh", "scale"
        case "TexCoord" | "Attribute":
            return ("mesh",)
    return ()


def turns_with_surface(normal: Value) -> bool:
    """Whether a normal is made of Normal Map and Bump nodes alone, so that it is the same on any face."""

    @cache
    def turns(value: Value) -> bool:
        if not isinstance(value, Node):
            return value is None
        operation = value.settings.get("operation")
        if value.kind == "Bump":
            return turns(value.inputs["Normal"])
        if value.kind == "Mix" and blend_type_of(value) in ("MIX", "ADD"):
            return all(map(turns, value.operands[1:]))
        if value.kind == "VectorMath" and operation in ("ADD", "SUBTRACT", "NORMALIZE", "SCALE"):
            return all(map(turns, value.operands[: 1 if operation == "SCALE" else 2]))
        return value.kind == "NormalMap"

    return turns(normal)


def uv_maps_read(values: Iterable[Value]) -> list[str]:
    """In the order of the values."""
    names = (node.settings["uv_map"] for value in values for node in walk([value]) if node.kind == "UVMap")
    return list(dict.fromkeys(names))


def textures_on_uv(values: Iterable[Value]) -> tuple[list[Node], bool]:
    """The Image Texture nodes that read a UV map through mappings alone, and whether nothing else reads one."""
    nodes = list(walk(values, stop_at=lambda node: texture_matrix(node) is not None))
    return [node for node in nodes if texture_matrix(node) is not None], all(node.kind != "UVMap" for node in nodes)


def texture_matrix(node: Node) -> Floats | None:
    """2×3: from (u, v, 1) to the place in its image, for an Image Texture node that reads a UV map so."""
    if node.kind != "TexImage" or node.settings["projection"] != "FLAT" or "texture_mapping" in node.settings:
        return None
    matrix = _from_uv(node.inputs["Vector"])
    return None if matrix is None or node.settings["image"].image.source == "TILED" else matrix[:2]


def _from_uv(vector: Value) -> Floats | None:
    """3×3: from (u, v, 1) to the vector."""
    if not isinstance(vector, Node):
        return None
    if vector.kind == "UVMap":
        return np.diag([1.0, 1.0, 0.0])
    if vector.kind not in ("Mapping", "VectorMath"):
        return None
    constants = {
        name: np.array(as_color(value)) for name, value in vector.inputs.items() if isinstance(value, float | tuple)
    }
    if len(constants) != len(vector.inputs) - 1 or (matrix := _from_uv(vector.operands[0])) is None:
        return None
    if vector.kind == "Mapping":
        return _mapped(matrix, vector.settings["vector_type"], constants)
    operation = vector.settings["operation"]
    if operation not in ("ADD", "SUBTRACT", "MULTIPLY", "SCALE"):
        return None
    (constant,) = constants.values()
    if operation in ("MULTIPLY", "SCALE"):
        return constant[:, None] * matrix
    return matrix + np.outer(constant, (0, 0, 1 if operation == "ADD" else -1))


def _mapped(matrix: Floats, vector_type: str, constants: dict[str, Floats]) -> Floats | None:
    rotation = np.array(Euler(constants["Rotation"].tolist()).to_matrix(), np.float64)
    scale, shift = constants["Scale"][:, None], np.outer(constants.get("Location", np.zeros(3)), (0, 0, 1))
    if vector_type == "TEXTURE":
        return np.divide(rotation.T @ (matrix - shift), scale, out=np.zeros((3, 3)), where=scale != 0)
    # The type Normal normalises its result, which no tiling can do.
    return None if vector_type == "NORMAL" else rotation @ (scale * matrix) + shift


def repeating_tile(textures: Sequence[Node]) -> Tile | None:
    """A tile that, as Unity wraps it, shows all these textures right for any UV. The first ones count most."""
    if not textures:
        return Tile()
    matrices = np.array([texture_matrix(texture) for texture in textures])
    extensions = [texture.settings["extension"] for texture in textures]
    first = Tile(
        tuple(matrices[0].diagonal().tolist()), tuple(matrices[0, :, 2].tolist()), WRAP_OF_EXTENSION[extensions[0]]
    )
    if len(set(extensions)) == 1 and all(first.tiling) and all(map(first.fits, textures)):
        return first
    if not {"REPEAT", "MIRROR"}.issuperset(extensions):
        return None
    repeats = matrices[..., :2] / np.array([2 if name == "MIRROR" else 1 for name in extensions])[:, None, None]
    across, up = (_common_frequency(repeats[..., axis].ravel()) for axis in (0, 1))
    if across is None or up is None:
        return None
    offsets = (matrix[:, 2] for matrix in matrices if np.allclose(matrix[:, :2], np.diag([across, up])))
    u, v = next(offsets, np.zeros(2)).tolist()
    return Tile((across, up), (u, v), "repeat")


def _common_frequency(frequencies: Floats) -> float | None:
    """The highest number of which all these are whole multiples."""
    frequencies = np.abs(frequencies[np.abs(frequencies) > 1e-5])
    if not len(frequencies):
        return 1.0
    for repeats in range(1, _MOST_REPEATS + 1):
        multiples = frequencies / (common := frequencies.min() / repeats)
        if np.abs(multiples - multiples.round()).max() < 1e-4:
            return float(f"{common:.7g}")
    return None


def is_clipped(texture: Node, uvs: Floats) -> bool:
    """Whether a texture that is set to Clip leaves some of these UVs empty, which no wrap mode of Unity's does."""
    matrix = texture_matrix(texture)
    if matrix is None or texture.settings["extension"] != "CLIP":
        return False
    return bool((np.abs(uvs @ matrix[:, :2].T + matrix[:, 2] - 0.5) > 0.5 + _CLOSE).any())
