"""The table of rules is the one place that knows the findings."""

import re
import sys
from pathlib import Path

import bpy
import pytest

import trueup
from support.findings import about_z
from support.live import settle
from support.scenes import add, key, select
from trueup import api, rules
from trueup.jobs import check
from trueup.report import FORMATS, Run
from trueup.results import FileResult
from trueup.rules import FIX_BUTTONS, RETIRED_CODES, RULES, Rule
from trueup.ui.checking.stretches import title_of

MANUAL = (Path(__file__).parents[1] / "docs" / "findings.md").read_text(encoding="utf-8")
SOURCES = {path: path.read_text(encoding="utf-8") for path in Path(trueup.__file__).parent.rglob("*.py")}

NEW_CHECK = """
from ... import rules


def find(context, focus):
    for obj, bone in focus.node_refs:
        if obj.name.startswith("Empty"):
            yield rules.DEFAULT_NAME.finding(f"{obj.name} still has its default name.", obj.name, bone)
"""


@pytest.fixture
def add_check(monkeypatch, tmp_path):
    """Adds one file to the package of checks, and one row with the given scope to the table."""

    def add_with(scope):
        (tmp_path / "default_name.py").write_text(NEW_CHECK)
        monkeypatch.setattr(check, "__path__", [*check.__path__, str(tmp_path)])
        row = Rule("default-name", "warning", scope, "unnamed", "Rename it.", check="default_name")
        monkeypatch.setattr(rules, "DEFAULT_NAME", row, raising=False)
        monkeypatch.setitem(RULES, row.code, row)

    yield add_with
    del sys.modules[f"{check.__name__}.default_name"], check.default_name


@pytest.mark.parametrize(("scope", "is_live"), [("scene", False), ("keys", True)])
def test_a_new_check_is_one_file_and_one_row(addon, add_check, tmp_path, scope, is_live):
    add_check(scope)
    key(obj := add("Empty"), "rotation_euler", about_z(0, 20))
    select(obj)
    result = api.check()
    (finding,) = result.findings
    assert (finding.code, finding.severity, finding.fix) == ("default-name", "warning", "Rename it.")
    assert title_of(finding) == "Empty: unnamed"
    assert settle() == ([finding] if is_live else [])
    assert api.export(tmp_path / "model.fbx").findings == [finding]
    for report in FORMATS.values():
        assert "Empty still has its default name." in report(Run("check", [FileResult("a.blend", result)]))
    bpy.ops.trueup.check()
    bpy.ops.trueup.dismiss(index=0)
    assert api.check().findings == []


def test_only_the_table_makes_findings():
    assert [path.name for path, text in SOURCES.items() if re.search(r"\bFinding\(", text)] == ["rules.py"]


def test_every_row_has_a_code_to_itself_and_is_used():
    rows = {name: row for name, row in vars(rules).items() if isinstance(row, Rule)}
    assert list(rows.values()) == list(RULES.values())
    assert RETIRED_CODES.isdisjoint(RULES)
    others = "".join(text for path, text in SOURCES.items() if path.name != "rules.py")
    assert [name for name in rows if not re.search(rf"\b{name}\b", others)] == []


def test_other_advice_drops_the_button_of_the_usual_one():
    usual, special = rules.CLIP_LEFT_OUT.finding(""), rules.CLIP_LEFT_OUT.advising("Choose it again.").finding("")
    assert (usual._remedy, usual._settings) == ("setting", (("clips", "auto"),))
    assert (special.fix, special._remedy, special._settings) == ("Choose it again.", None, ())


def test_braces_in_a_name_stay_text():
    assert "follows {0} {parent} by" in rules.CAMERA_CHILD.filled(parent="{0} {parent}").advice


def test_a_retired_code_is_still_accepted(scene):
    for code in RETIRED_CODES:
        assert api.check(ignore=[code], severity={code: "error"}).findings == []
        assert f"`{code}`" in MANUAL


def manual_rows(heading):
    section = MANUAL.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"^\| `([a-z-]+)` \| (.*?) \| (.*)$", section, re.MULTILINE)


@pytest.mark.parametrize(
    ("heading", "severities"), [("Warnings and errors", {"warning", "error"}), ("Notes", {"note"})]
)
def test_the_manual_has_every_row_in_order_with_its_title_and_its_button(heading, severities):
    listed = manual_rows(heading)
    rows = [rule for rule in RULES.values() if rule.severity in severities]
    assert [(code, title) for code, title, _ in listed] == [(rule.code, rule.title) for rule in rows]
    for rule, (_, _, text) in zip(rows, listed, strict=True):
        assert ("An error:" in text) == (rule.severity == "error"), rule.code
        assert rule.remedy is None or f"**{FIX_BUTTONS[rule.remedy]}" in text, rule.code


def test_the_manual_says_which_rules_are_live():
    sentence = MANUAL.partition("Live warnings look for ")[2].partition(".")[0]
    live = {rule.code for rule in RULES.values() if rule.scope not in ("scene", "files")}
    assert set(re.findall(r"`([a-z-]+)`", sentence)) == live
