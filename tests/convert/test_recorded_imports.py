"""The import rule against values that Unity stored."""

from dataclasses import asdict

import numpy as np

from support.judges import assert_as_recorded, recorded_imports
from trueup.convert.file_nodes import FileNodes, NodeLabel
from trueup.convert.importer import imported
from trueup.convert.nodes import nodes_of
from trueup.settings import Settings
from trueup.unity import batch

FIELDS = {
    "globalScale": "scale_factor",
    "useFileScale": "convert_units",
    "bakeAxisConversion": "bake_axis_conversion",
    "importLights": "import_lights",
}


def through_importer(node, header, importer):
    first = node.get("fbx_first_key_of_first_take") or {}
    values = [first.get(name, node[name]) for name in ("fbx_translation", "fbx_rotation_deg", "fbx_scale")]
    axes = [np.eye(3)[header[f"{name}Axis"]] * header[f"{name}AxisSign"] for name in ("Coord", "Up", "Front")]
    model = FileNodes(
        [NodeLabel("above", "above", "empty"), NodeLabel("it", "it", "light" if node["type"] == "Light" else "mesh")],
        np.array([-1, 0 if node["parent"] else -1]),
        np.array([(0, 0, 0), values[0]]),
        batch.euler_to_quaternion([(0, 0, 0), values[1]], "XYZ"),
        np.array([(1, 1, 1), values[2]]),
        axes=np.array(axes),
        metres_per_unit=header["UnitScaleFactor"] / 100,
    )
    settings = Settings(**{FIELDS[key]: value for key, value in importer.items() if key in FIELDS})
    return asdict(nodes_of(imported(model, settings), [1])[0])


def test_every_recorded_node(corpus):
    count = 0
    for model in recorded_imports(corpus):
        for node in model["nodes"]:
            assert_as_recorded(through_importer(node, model["fbx_global_settings"], model["importer_settings"]), node)
            count += 1
    assert count >= 399
