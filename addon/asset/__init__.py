"""A model as plain, frozen data: what an export writes, and what reading a file gives back."""

from .materials import Image, Material, Properties, Texture
from .meshes import EMPTY_MESH, Cluster, Layer, Mesh, Shape
from .model import TRANSFORM_CHANNELS, Asset, AssetNode, Camera, Channel, Clip, ClipCurve, Kind, Light, node_id

__all__ = [
    "EMPTY_MESH",
    "TRANSFORM_CHANNELS",
    "Asset",
    "AssetNode",
    "Camera",
    "Channel",
    "Clip",
    "ClipCurve",
    "Cluster",
    "Image",
    "Kind",
    "Layer",
    "Light",
    "Material",
    "Mesh",
    "Properties",
    "Shape",
    "Texture",
    "node_id",
]
