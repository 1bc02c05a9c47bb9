"""Reads an FBX with Autodesk's SDK, which Unity uses too, by way of the glTF that FBX2glTF makes of it."""

import json
import os
import struct
import subprocess

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

_TYPES = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class AutodeskScene:
    def __init__(self, path, rate=24):
        if not (program := os.environ.get("TRUEUP_FBX2GLTF")):
            pytest.skip("TRUEUP_FBX2GLTF does not name FBX2glTF, from the npm package fbx2gltf")
        output = path.with_suffix(".glb")
        call = [program, "--binary", "--anim-framerate", f"bake{rate}", "--input", path, "--output", output]
        done = subprocess.run(call, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout + done.stderr
        data = output.read_bytes()
        output.unlink()
        end = 20 + struct.unpack_from("<I", data, 12)[0]
        self.gltf, self._buffer = json.loads(data[20:end]), data[end + 8 :]
        self.clips = {clip["name"]: clip for clip in self.gltf.get("animations", ())}

    def vertices(self, clip=None, seconds=0.0):
        """The world vertices of each mesh, by its node's name, at a time from the clip's start."""
        nodes = [dict(node) for node in self.gltf["nodes"]]
        for channel in self.clips[clip]["channels"] if clip in self.clips else ():
            sampler = self.clips[clip]["samplers"][channel["sampler"]]
            times = self._array(sampler["input"])[:, 0]
            values = self._array(sampler["output"]).reshape(len(times), -1)
            nearest = np.abs(times - times[0] - seconds).argmin()
            nodes[channel["target"]["node"]][channel["target"]["path"]] = values[nearest]
        worlds, pending = {}, [(top, np.eye(4)) for top in self.gltf["scenes"][0]["nodes"]]
        for index, above in pending:
            node, local = nodes[index], np.eye(4)
            local[:3, :3] = Rotation.from_quat(node.get("rotation", (0, 0, 0, 1))).as_matrix() * node.get("scale", 1)
            local[:3, 3] = node.get("translation", 0)
            worlds[index] = above @ local
            pending += [(child, worlds[index]) for child in node.get("children", ())]
        return {
            node["name"]: np.vstack([self._placed(node, index, part, worlds) for part in mesh["primitives"]])
            for index, node in enumerate(nodes)
            if "mesh" in node and (mesh := self.gltf["meshes"][node["mesh"]])
        }

    def _placed(self, node, index, part, worlds):
        points = self._array(part["attributes"]["POSITION"]).astype(float)
        weights = node.get("weights", self.gltf["meshes"][node["mesh"]].get("weights", ()))
        for weight, target in zip(weights, part.get("targets", ()), strict=False):
            points += weight * self._array(target["POSITION"])
        matrices = worlds[index][None]
        if "skin" in node:
            skin = self.gltf["skins"][node["skin"]]
            unbinds = self._array(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
            moves = np.array([worlds[joint] for joint in skin["joints"]]) @ unbinds
            joints, shares = (self._array(part["attributes"][name]) for name in ("JOINTS_0", "WEIGHTS_0"))
            matrices = (moves[joints] * shares[..., None, None]).sum(axis=1)
        return (matrices[:, :3, :3] @ points[..., None])[..., 0] + matrices[:, :3, 3]

    def _array(self, index):
        accessor = self.gltf["accessors"][index]
        start = self.gltf["bufferViews"][accessor["bufferView"]].get("byteOffset", 0) + accessor.get("byteOffset", 0)
        count, width = accessor["count"], _WIDTHS[accessor["type"]]
        return np.frombuffer(self._buffer, _TYPES[accessor["componentType"]], count * width, start).reshape(-1, width)


def farthest_from(points, others):
    """How far the worst of `points` is from the nearest of `others`. The SDK splits and reorders vertices."""
    return KDTree(others).query(points)[0].max()
