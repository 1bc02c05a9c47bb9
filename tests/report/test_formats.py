import csv
import io
import json
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest

from support.commands import new_door
from support.new_projects import new_project
from support.scenes import add_mesh
from trueup import api
from trueup.cli.task import decode, encode
from trueup.findings import Finding
from trueup.report import FORMATS, Run
from trueup.report.run import INTERRUPTED
from trueup.results import ExportedClip, FileResult, LeftOut, Result

SCHEMA = json.loads((Path(__file__).parents[2] / "docs" / "report.schema.json").read_text(encoding="utf-8"))
COMMANDS = ["inspect", "check", "fix", "export", "diff"]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("name", FORMATS)
def test_no_report_holds_a_control_code_or_fails_on_a_stray_byte(run, name, command):
    files = [*run.files, FileResult("caf\udce9.blend")]
    text = FORMATS[name](replace(run, command=command, files=files)).encode().decode()
    assert "cut.blend" in text
    assert "\x1b" not in text


def test_json_is_strict_and_as_the_schema_says(run, hostile):
    document = json.loads(FORMATS["json"](run), parse_constant=pytest.fail)
    jsonschema.validate(document, SCHEMA)
    faulty, fine, _ = document["files"]
    assert hostile in [node["name"] for node in faulty["nodes"]]
    samples = {"file": fine, "node": fine["nodes"][0], "proof": fine["proofs"][0], "finding": faulty["findings"][0]}
    for kind, sample in samples.items():
        assert sample.keys() == SCHEMA["$defs"][kind]["properties"].keys()


@pytest.mark.parametrize(("command", "column", "count"), [("inspect", "name", 8), ("check", "object", 7)])
def test_csv_has_no_formula(run, command, column, count):
    rows = list(csv.DictReader(io.StringIO(FORMATS["csv"](replace(run, command=command)))))
    assert len(rows) == count
    assert any(row[column].startswith("'=1+1<img") for row in rows)
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    assert rows[-1]["error"] == "the file is truncated"


@pytest.mark.parametrize(("fail_on", "failures"), [("warning", "1"), ("never", "0")])
def test_junit_counts_as_the_exit_status_does(run, fail_on, failures):
    root = ElementTree.fromstring(FORMATS["junit"](replace(run, fail_on=fail_on)).encode())
    assert root.attrib == {"tests": "3", "failures": failures, "errors": "1"}
    assert root.find("*/testcase").get("name").startswith("=1+1<img")
    assert "gimbal-lock (Arm, frames" in "".join(root.itertext())


def test_text_is_grouped_by_file_and_ends_with_a_summary(run):
    text = FORMATS["text"](run)
    assert text.endswith("\n3 files: 1 failed, 1 error, 3 warnings, 1 note\n")
    assert text.index("gimbal-lock") < text.index("fine.blend") < text.index("read back: at worst 0.0000 mm")
    assert "\x1b[1;31mfailed" in FORMATS["text"](replace(run, colour=True))


@pytest.mark.parametrize(("files", "fail_on", "status"), [(3, "never", 2), (2, "error", 1), (2, "never", 0)])
def test_exit_status(run, files, fail_on, status):
    assert replace(run, files=run.files[:files], fail_on=fail_on).exit_status == status


def test_text_has_one_line_for_each_cause_and_json_every_finding():
    notes = [Finding("unapplied-scale", "note", f"Rock{n}", None, None, "Scaled.", "Apply.") for n in range(126)]
    run = Run("check", [FileResult("a.blend", Result(findings=notes))])
    heading, *rest = FORMATS["text"](run).splitlines()[1:-2]
    assert (heading.split()[:4], rest) == (
        ["note", "unapplied-scale", "×126", "Rock0,"],
        ["    Scaled.", "    Fix: Apply."],
    )
    assert len(json.loads(FORMATS["json"](run))["files"][0]["findings"]) == 126


def test_what_an_export_holds_and_lacks_comes_through_from_a_worker():
    result = Result(
        outputs=["hero.fbx"],
        clips=[ExportedClip("Run", "hero.fbx", 1, 24)],
        left_out=[LeftOut("action", "Old", "nothing plays it")],
        humanoid={"Hips": "pelvis"},
    )
    run = Run("export", [decode(encode(FileResult("hero.blend", result)))])
    document = json.loads(FORMATS["json"](run))
    jsonschema.validate(document, SCHEMA)
    [file] = document["files"]
    assert (file["clips"][0]["last_frame"], file["humanoid"]) == (24, {"Hips": "pelvis"})
    assert "  clip  Run, frames 1 to 24\n  left out  action Old: nothing plays it\n" in FORMATS["text"](run)


def test_a_file_that_was_partly_written_or_not_read_is_told_so():
    files = [FileResult("kit.blend", Result(outputs=["kit_A.fbx"]), "kit_B.fbx is locked")]
    run = Run("export", [*files, FileResult("later.blend", error=INTERRUPTED)])
    assert (
        "  wrote  kit_A.fbx\nlater.blend: not done\n1 of 1 finished file needs work.\n2 files: 1 failed, 1 not done"
        in FORMATS["text"](run)
    )
    assert run.summary.endswith("1 written")
    cases = ElementTree.fromstring(FORMATS["junit"](run).encode()).iterfind("*/testcase/*")
    assert [case.tag for case in cases] == ["error", "skipped"]


def test_json_names_the_prefab_that_holds_the_colliders(tmp_path):
    new_door()
    add_mesh("UCX_Crate", parent=add_mesh("Crate"))
    assets = new_project(tmp_path)
    run = Run("export", [FileResult("crate.blend", api.export(assets / "crate.fbx"))])
    [file] = json.loads(FORMATS["json"](run))["files"]
    assert file["prefabs"] == list(map(str, assets.glob("*.prefab"))) != []
