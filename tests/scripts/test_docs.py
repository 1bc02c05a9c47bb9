"""The manual says what the product does."""

import re
import runpy
import tomllib
from pathlib import Path

from support.commands import trueup
from support.tower import save_tower
from trueup import unity
from trueup.settings import resolve

ROOT = Path(__file__).parents[2]
PAGES = {path: path.read_text(encoding="utf-8") for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}


def page(name):
    return PAGES[ROOT / "docs" / name]


def examples(language):
    return [block for text in PAGES.values() for block in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)]


def test_the_examples_run(tmp_path, monkeypatch):
    save_tower(tmp_path / "art" / "tower.blend")
    monkeypatch.chdir(tmp_path)
    for line in re.findall(r"^trueup (.*)", "".join(examples("sh")), re.MULTILINE):
        done = trueup(*line.split())
        assert (done.returncode < 2, done.stderr) == (True, ""), line
    for code in examples("python"):
        exec(code, {})


def test_the_example_team_file_is_valid(tmp_path):
    (text,) = examples("toml")
    (tmp_path / "trueup.toml").write_text(text, encoding="utf-8")
    assert resolve({}, tmp_path / "a.blend").rig == "game"


def test_the_tables_of_options_are_current():
    script = runpy.run_path(ROOT / "scripts" / "write_options_table.py")
    text = page("command-line.md")
    assert script["with_current_tables"](text) == text, "run scripts/write_options_table.py"


def test_every_flag_is_described():
    helps = "".join(trueup(command, "--help").stdout for command in ("inspect", "fix", "export"))
    options = page("command-line.md").partition("## Running")[2].partition("## Writing files")[0]
    in_help, in_manual = (set(re.findall(r"--(?:no-)?(\w[\w-]+)", text)) for text in (helps, options))
    assert in_help - {"help"} == in_manual - {"no-"}


def test_every_name_in_the_table_of_unitys_math_exists():
    rows = re.findall(r"^\| (`[A-Z].*?) \|.*\| (.*) \|$", page("python.md"), re.MULTILINE)
    assert len(rows) > 20
    for kinds, names in ((re.findall(r"`(\w+)`", cell) for cell in row) for row in rows):
        assert not [name for kind in kinds for name in names if name not in dir(getattr(unity, kind))]


def anchors(text):
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for path, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)", text):
            linked = (path.parent / target).resolve() if target else path
            assert linked.exists(), f"{path.name}: {target}"
            assert not anchor or anchor in anchors(PAGES[linked]), f"{path.name}: {target}#{anchor}"


def test_one_version_everywhere():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    assert tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))["version"] == version
    assert set(re.findall(r"trueup-([\d.]+)\.zip", "".join(PAGES.values()))) == {version}
