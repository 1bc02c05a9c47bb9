"""The constants of the FBX format that both reading and writing need."""

import struct

from ..asset import Channel
from ..asset.materials import TextureUse

MAGIC = b"Kaydara FBX Binary  \x00\x1a\x00"
# A record starts with the offset of its end, its number of values, their size in bytes and the length of its name. From
# version 7500 on, the first three have 64 bits.
NARROW_HEAD, WIDE_HEAD = struct.Struct("<IIIB"), struct.Struct("<QQQB")
LENGTH = struct.Struct("<I")
# An array's length, whether it is compressed, and its size in bytes.
ARRAY_HEAD = struct.Struct("<III")
NUMBER_TYPES = {ord(code): struct.Struct(f"<{form}") for code, form in zip("BCZYILFD", "?Bbhiqfd", strict=True)}
ARRAY_TYPES = {ord("b"): "u1", ord("c"): "u1", ord("i"): "<i4", ord("l"): "<i8", ord("f"): "<f4", ord("d"): "<f8"}
# The separator between an object's name and its class.
NAME_END = b"\x00\x01"

ROOT = 0
TICKS_PER_SECOND = 46_186_158_000
MILLIMETRES_PER_INCH = 25.4
KEY_HOLDS = 0x2

# The frame rate for each value of the global setting TimeMode.
FRAME_RATES: dict[int, float] = {
    **{0: 30, 1: 120, 2: 100, 3: 60, 4: 50, 5: 48, 6: 30, 7: 30, 9: 30 / 1.001, 8: 30 / 1.001},
    **{10: 25, 11: 24, 12: 1000, 13: 24 / 1.001, 15: 96, 16: 72, 17: 60 / 1.001},
}
CUSTOM_TIME_MODE = 14
LINEAR_DECAY, INVERSE_SQUARE_DECAY = 1, 2
LIGHT_TYPES = ("POINT", "SUN", "SPOT", "AREA")
AXIS_CHANNELS = ("d|X", "d|Y", "d|Z")
PROPERTY_OF_CHANNEL: dict[Channel, str] = {
    "position": "Lcl Translation",
    "rotation": "Lcl Rotation",
    "scale": "Lcl Scaling",
    "shape": "DeformPercent",
    "focal_length": "FocalLength",
}
PROPERTY_OF_APPEARANCE: dict[Channel, str] = {
    "visibility": "Visibility",
    "light_color": "Color",
    "light_power": "Intensity",
    "base_color": "DiffuseColor",
    "emission": "EmissiveColor",
    "alpha": "TransparencyFactor",
}
PROPERTY_OF_TEXTURE: dict[TextureUse, str] = {
    "base_color": "DiffuseColor",
    "alpha": "TransparencyFactor",
    "emission_strength": "EmissiveFactor",
    "emission_color": "EmissiveColor",
    "normalmap": "NormalMap",
    "specular": "SpecularFactor",
    "roughness": "ShininessExponent",
    "metallic": "ReflectionFactor",
}
