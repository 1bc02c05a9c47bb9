"""Writes a binary FBX of bare nodes, with whatever properties other programs give them."""

import struct

import numpy as np

TICKS_PER_SECOND = 46_186_158_000


def write_nodes(path, nodes, parents=None, header=None, curves=()):
    """Each node is its name, its kind and its properties, and by default the child of the one before.

    In `parents`, −1 is the scene and None nothing. A curve is a node's name, a property, and its values
    at 0 and 1 seconds.
    """
    objects, links, ids = [], [], {}
    for index, node in enumerate(nodes):
        ids[node["name"]] = index + 1
        stated = {name: value for name, value in node.items() if name not in ("name", "kind")}
        objects.append(("Model", [index + 1, f"{node['name']}\0\1Model", node["kind"]], [_properties(stated)]))
        if (parent := parents[index] if parents else index - 1) is not None:
            links.append(["OO", index + 1, parent + 1])
    if curves:
        objects.append(
            ("AnimationStack", [100, "Take\0\1AnimStack", ""], [_properties({"LocalStop": TICKS_PER_SECOND})])
        )
        objects.append(("AnimationLayer", [101, "Base\0\1AnimLayer", ""], []))
        links.append(["OO", 101, 100])
    for number, (name, channel, *ends) in enumerate(curves):
        group = 200 + 10 * number
        objects.append(("AnimationCurveNode", [group, "\0\1AnimCurveNode", ""], []))
        links += [["OO", group, 101], ["OP", group, ids[name], channel]]
        for curve, axis, values in zip(range(group + 1, group + 4), "XYZ", np.transpose(ends), strict=True):
            keys = {
                "KeyTime": np.array([0, TICKS_PER_SECOND], "<i8"),
                "KeyValueFloat": values.astype("<f4"),
                "KeyAttrFlags": np.array([4], "<i4"),
                "KeyAttrRefCount": np.array([2], "<i4"),
            }
            objects.append(("AnimationCurve", [curve, "\0\1AnimCurve", ""], [(key, [keys[key]], []) for key in keys]))
            links.append(["OP", curve, group, f"d|{axis}"])
    data = bytearray(b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", 7400))
    _append(data, "GlobalSettings", [], [_properties(header or {})])
    _append(data, "Objects", [], objects)
    _append(data, "Connections", [], [("C", link, []) for link in links])
    data += bytes(13 + 20)
    data += bytes(16 - len(data) % 16) + struct.pack("<I", 7400) + bytes(120)
    path.write_bytes(data + bytes.fromhex("f85a8c6adef5d97eece90ce3758f290b"))
    return path


def _properties(values):
    rows = [
        [name, "", "", "", *(map(float, value) if isinstance(value, list) else [value])]
        for name, value in values.items()
    ]
    return "Properties70", [], [("P", row, []) for row in rows]


def _encoded(value):
    if isinstance(value, str):
        return b"S" + struct.pack("<I", len(value.encode())) + value.encode()
    if isinstance(value, np.ndarray):
        code = {"<i8": b"l", "<i4": b"i", "<f4": b"f"}[value.dtype.str]
        return code + struct.pack("<III", len(value), 0, value.nbytes) + value.tobytes()
    return b"L" + struct.pack("<q", value) if isinstance(value, int) else b"D" + struct.pack("<d", value)


def _append(data, name, values, children):
    start, encoded = len(data), b"".join(map(_encoded, values))
    data += struct.pack("<IIIB", 0, len(values), len(encoded), len(name)) + name.encode() + encoded
    for child in children:
        _append(data, *child)
    data += bytes(13 if children else 0)
    struct.pack_into("<I", data, start, len(data))
