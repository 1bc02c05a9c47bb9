import numpy as np
import pytest

from trueup.fbx.read.asset import read_fbx


def node(number, name, **vectors):
    rows = "".join(f'P: "{key}", "Vector3D", "Vector", "",{x},{y},{z}\n' for key, (x, y, z) in vectors.items())
    return f'Model: {number}, "Model::{name}", "Mesh" {{\nProperties70: {{\n{rows}}}\n}}\n'


def test_a_mesh_lies_where_its_geometric_transform_and_its_pivot_put_it(tmp_path):
    """3ds Max writes the first and Maya the second. All three nodes have the same geometry."""
    nodes = [
        node(1, "Plain"),
        node(2, "Max", GeometricTranslation=(0, 0, 5), GeometricRotation=(0, 0, 90), GeometricScaling=(2, 2, 2)),
        node(3, "Maya", RotationPivot=(1, 0, 0), ScalingPivot=(1, 0, 0)),
    ]
    links = "".join(f'C: "OO",{number},0\nC: "OO",9,{number}\n' for number in (1, 2, 3))
    (tmp_path / "a.fbx").write_text(
        "; FBX 7.4.0 project file\nFBXHeaderExtension: {\nFBXVersion: 7400\n}\nObjects: {\n"
        'Geometry: 9, "Geometry::", "Mesh" {\nVertices: *9 {\na: 1,0,0,0,1,0,0,0,1\n}\n'
        f"PolygonVertexIndex: *3 {{\na: 0,1,-3\n}}\n}}\n{''.join(nodes)}}}\nConnections: {{\n{links}}}\n"
    )
    asset = read_fbx(tmp_path / "a.fbx")
    first_vertices = np.array([asset.meshes[node.mesh].positions[0] for node in asset.nodes])
    assert first_vertices == pytest.approx(np.array([(1, 0, 0), (0, 2, 5), (0, 0, 0)]))
    assert asset.positions[2] == pytest.approx((1, 0, 0))
