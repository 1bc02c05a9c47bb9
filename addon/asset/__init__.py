"""A model as plain, frozen data: what an export writes, and what reading a file gives back."""

from .clips import TRANSFORM_CHANNELS, Channel, Clip, Curve
from .materials import Image, Material, Properties, Texture
from .meshes import EMPTY_MESH, Cluster, Layer, Mesh, Shape
from .model import Asset, Camera, Kind, Light, Node, node_id

__all__ = [
    "EMPTY_MESH",
    "TRANSFORM_CHANNELS",
    "Asset",
    "Camera",
    "Channel",
    "Clip",
    "Cluster",
    "Curve",
    "Image",
    "Kind",
    "Layer",
    "Light",
    "Material",
    "Mesh",
    "Node",
    "Properties",
    "Shape",
    "Texture",
    "node_id",
]
