import csv
import io
import json
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest

from trueup.report import FORMATS
from trueup.results import FileResult

SCHEMA = json.loads((Path(__file__).parents[2] / "docs" / "report.schema.json").read_text(encoding="utf-8"))
COMMANDS = ["inspect", "check", "fix", "export"]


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
