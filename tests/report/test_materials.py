"""How the reports and the summary show an export's materials."""

import base64
import json
import re
from dataclasses import replace

import bpy
import numpy as np
import pytest

from support.material_setups import add_setups
from support.new_projects import new_project
from support.panels import said
from trueup import api
from trueup.cli.task import decode, encode
from trueup.report.for_programs import as_json
from trueup.report.html_page import as_html
from trueup.report.material_picture import SIZE, ball_pixels
from trueup.report.materials import proven_materials_sentence
from trueup.report.plain import as_text
from trueup.report.run import Run
from trueup.results import ExportedMaterial, FileResult
from trueup.ui.export.panel import set_last_export


@pytest.fixture
def result(scene, tmp_path):
    boxes = add_setups(tmp_path / "art", ["constant_nodes", "hue_shift", "glass"])
    boxes["constant_nodes"].active_material.name = "<red>"
    return api.export(new_project(tmp_path / "Game") / "boxes.fbx")


def run_of(result):
    """As it arrives from a worker."""
    return Run("export", [decode(encode(FileResult("boxes.blend", result)))])


def test_the_text_and_the_json_name_each_material_with_its_kind(result):
    lines = as_text(run_of(result)).splitlines()
    assert {"  material  exact: <red>", "  material  baked: hue_shift"} <= set(lines)
    assert any(line.startswith("  material  approximate: glass (it refracts") for line in lines)

    (proof,) = json.loads(as_json(run_of(result)))["files"][0]["proofs"]
    red = next(material for material in proof["materials"] if material["name"] == "<red>")
    assert red | {"path": None} == {"name": "<red>", "fidelity": "exact", "path": None, "difference": 0, "note": ""}


def test_the_page_has_a_picture_of_each_material(result, tmp_path):
    page = as_html(run_of(result))
    cards = re.findall(r'base64,([^"]+)"><div><b>(.*?)</b> <span[^>]*>(\w+)', page)
    assert [card[1:] for card in cards] == [("glass", "approximate"), ("hue_shift", "baked"), ("&lt;red&gt;", "exact")]

    (tmp_path / "ball.png").write_bytes(base64.b64decode(cards[2][0]))
    pixels = np.reshape(bpy.data.images.load(str(tmp_path / "ball.png")).pixels[:], (SIZE, SIZE, 4))
    red, green, blue, alpha = pixels[SIZE // 2, SIZE // 2]
    assert red > 2 * max(green, blue)
    assert (alpha, pixels[0, 0, 3]) == (1, 0)


def test_the_picture_of_a_texture_varies_as_the_texture_does(result):
    swatch = next(material._swatch for material in result.proofs[0].materials if material.name == "hue_shift")
    middle = ball_pixels(swatch)[16:48, 16:48, :3].reshape(-1, 3)
    assert len(set(middle.argmax(axis=1))) > 1


def test_the_summary_lists_the_materials(addon, result):
    set_last_export(bpy.context, result)
    assert "glass Approximate hue_shift Baked <red> Exact" in said("export")


def test_the_sentence_gives_the_worst_of_what_is_proven():
    exact, baked = ExportedMaterial("A", "exact", difference=0.4), ExportedMaterial("B", "baked", difference=5.0)
    unproven = ExportedMaterial("C", "exact", note="it was changed in Unity")
    assert proven_materials_sentence([unproven]) == ""
    assert proven_materials_sentence([exact]) == "1 material proven: at worst 0.4 of 255 from Blender."
    assert proven_materials_sentence([replace(exact, difference=1.2), baked, exact, unproven]) == (
        "3 of 4 materials proven: at worst 1.2 of 255 from Blender, and 5.0 where baked."
    )
