"""The HTML report in headless Chromium."""

import base64
import os
import re
import shutil
from dataclasses import replace
from itertools import pairwise

import bpy
import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from support.commands import new_door
from support.images import textured
from support.scenes import add, add_rig, add_skin, key, save
from trueup import api
from trueup.cli.perform import perform
from trueup.cli.task import Task, decode, encode
from trueup.findings import Finding
from trueup.report import FORMATS, Run
from trueup.report.run import INTERRUPTED
from trueup.results import ExportedClip, FileResult, LeftOut, Result


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    quiet = ("gpu", "quic", "background-networking", "component-update", "sync")
    flags = ["--headless", "--no-first-run", f"--user-data-dir={tmp_path_factory.mktemp('profile')}"]
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in (*flags, *(f"--disable-{name}" for name in quiet), *["--no-sandbox"] * as_root):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


def show(browser, run, folder, width=1200):
    size = {"width": width, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    (folder / "report.html").write_text(FORMATS["html"](run), encoding="utf-8")
    browser.get((folder / "report.html").as_uri())


def visible(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
    return browser.execute_script(script, selector)


def test_names_stay_text_and_nothing_is_fetched(browser, run, tmp_path):
    show(browser, replace(run, command="inspect"), tmp_path)
    assert browser.title.startswith("True Up inspect")
    assert not browser.find_elements("css selector", "img, [src], [href]")
    cells = [cell.text for cell in visible(browser, "td")]
    assert cells[0].startswith("=1+1<img")
    assert "(-1, 3, -2)" in cells
    assert browser.get_log("browser") == []


def test_each_animation_finding_has_a_plot_with_its_frames_marked(browser, run, tmp_path):
    show(browser, run, tmp_path)
    for code in ("gimbal-lock", "euler-flip", "quaternion-flip"):
        # Three angles and their distance from the lock, or a quaternion's four parts.
        assert len(visible(browser, f'[data-code="{code}"] polyline')) == 4
        assert visible(browser, f'[data-code="{code}"] .faulty')[0].size["width"] > 10


def test_filters(browser, run, tmp_path):
    show(browser, run, tmp_path)
    assert (len(visible(browser, ".file")), len(visible(browser, ".finding"))) == (3, 5)
    visible(browser, '[value="warning"]')[0].click()
    assert (len(visible(browser, ".file")), len(visible(browser, ".finding"))) == (2, 2)
    Select(visible(browser, "#code")[0]).select_by_value("non-finite")
    assert [found.get_attribute("data-code") for found in visible(browser, ".finding")] == ["non-finite"]


def test_a_thousand_files_start_folded_and_can_be_searched(browser, run, tmp_path):
    show(browser, replace(run, files=[replace(run.files[0], path=f"{n}.blend") for n in range(1000)]), tmp_path)
    assert not visible(browser, ".finding")
    visible(browser, "#search")[0].send_keys("777")
    assert visible(browser, "#shown")[0].text == "1 of 1000 files"
    visible(browser, ".file > summary")[0].click()
    assert len(visible(browser, ".finding")) == 5


def texts(browser, selector):
    return [element.get_attribute("textContent") for element in visible(browser, selector)]


def many(run, count=60):
    """Fine files, and last the faulty one."""
    fine = [replace(run.files[1], path=f"{n}.blend") for n in range(count)]
    return replace(run, files=[*fine, replace(run.files[0], path="zoo.blend")])


def checked(code, **options):
    findings = [finding for finding in api.check(**options).findings if finding.code == code]
    return Run("check", [FileResult("a.blend", Result(findings=findings))])


def test_a_fault_that_recurs_in_a_long_clip_shows_each_peak_and_shades_only_those(browser, tmp_path):
    new_door()
    peaks = range(200, 3000, 400)
    poses = {1: (0, 0, 0), 3000: (0, 0, 0)}
    for peak in peaks:
        poses |= {peak - 4: (0, 0, 0), peak: (20, 88, 30), peak + 4: (0, 0, 0)}
    key(add("Arm"), "rotation_euler", poses, "LINEAR")
    show(browser, checked("gimbal-lock"), tmp_path)
    points = visible(browser, "polyline.y")[0].get_attribute("points").split()
    heights = [float(point.partition(",")[2]) for point in points]
    assert heights.count(min(heights)) == len(peaks)
    shades = visible(browser, ".faulty")
    assert len(shades) == len(peaks)
    assert sum(shade.size["width"] for shade in shades) < visible(browser, ".plot")[0].size["width"] / 10
    assert "Y locks at 90°" in texts(browser, "text")
    assert visible(browser, ".lock-line")


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION"])
def test_a_drift_plot_shows_unitys_playback(browser, tmp_path, mode):
    new_door()
    path, rest, turned = ("rotation_euler", (0, 0, 0), (0, 0, 60))
    if mode == "QUATERNION":
        path, rest, turned = ("rotation_quaternion", (1, 0, 0, 0), (0.75**0.5, 0, 0, 0.5))
    key(add("Flick", rotation_mode=mode), path, {1: rest, 10: rest, 10.5: turned, 11: rest, 20: rest}, "LINEAR")
    show(browser, checked("playback-drift", route="fbx"), tmp_path)
    blender, unity = (line.size["height"] for line in visible(browser, "polyline.z"))
    assert unity < 5 < blender
    assert "Unity's playback is off by up to 60°" in texts(browser, "text")


@pytest.mark.parametrize("width", [390, 1200])
def test_no_label_is_clipped_or_tiny_and_the_page_fits_its_window(browser, run, tmp_path, width):
    show(browser, run, tmp_path, width)
    strays = """return [...document.querySelectorAll(".plot text")].filter((text) => {
        const inner = text.getBoundingClientRect(), outer = text.closest(".plot").getBoundingClientRect();
        return inner.height < 11 || inner.left < outer.left - 2 || inner.right > outer.right + 2
            || inner.top < outer.top || inner.bottom > outer.bottom;
    }).map((text) => text.textContent)"""
    assert visible(browser, ".plot text")
    assert browser.execute_script(strays) == []
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width


def test_a_narrow_table_keeps_its_names_while_it_scrolls(browser, run, tmp_path):
    show(browser, replace(run, command="inspect"), tmp_path, 390)
    name = visible(browser, "td")[0]
    left = name.rect["x"]
    assert browser.execute_script(
        "const box = arguments[0].closest('div'); box.scrollLeft = 999; return box.scrollLeft", name
    )
    assert name.rect["x"] == pytest.approx(left, abs=1)
    assert name.rect["width"] < 200


def test_files_that_need_work_come_first_with_their_codes_and_all_can_be_opened(browser, run, tmp_path):
    show(browser, many(run), tmp_path)
    assert re.match(r"zoo\.blend error: non-finite .*warning: gimbal-lock", visible(browser, ".file > summary")[0].text)
    assert not visible(browser, ".finding")
    visible(browser, "#unfold")[0].click()
    assert (len(visible(browser, ".finding")), texts(browser, "#unfold")) == (5, ["Close all"])
    visible(browser, "#unfold")[0].click()
    assert not visible(browser, ".finding")


def test_a_print_holds_the_folded_findings(browser, run, tmp_path):
    show(browser, many(run, 13), tmp_path)
    browser.execute_script(
        "addEventListener('beforeprint', () => window.printed = "
        "[...document.querySelectorAll('.finding')].filter(e => e.checkVisibility()).length)"
    )
    assert base64.b64decode(browser.print_page()).startswith(b"%PDF")
    assert browser.execute_script("return window.printed") == 5
    assert not visible(browser, ".finding")


def test_a_finding_names_its_action_and_how_to_mend_it(browser, run, tmp_path):
    show(browser, run, tmp_path)
    assert "action ArmAction" in texts(browser, '[data-code="gimbal-lock"]')[0]
    assert "trueup fix" in texts(browser, '[data-code="euler-flip"]')[0]


def test_one_cause_is_one_line_that_unfolds(browser, tmp_path):
    notes = [Finding("unapplied-scale", "note", f"Rock{n}", None, None, "It is scaled.", "Apply it.") for n in range(9)]
    show(browser, Run("check", [FileResult("a.blend", Result(findings=notes))]), tmp_path)
    assert texts(browser, ".title") == ["note unapplied-scale ×9 Rock0, Rock1, Rock2, Rock3 and 5 more"]
    visible(browser, ".group > summary")[0].click()
    assert len(visible(browser, ".finding")) == 9


def test_inspect_says_that_nothing_was_checked(browser, run, tmp_path):
    show(browser, Run("inspect", [FileResult("a.blend", Result("clean", run.files[0].result.nodes))]), tmp_path)
    assert "Nothing was checked" in texts(browser, ".notice")[0]
    assert not re.search(r"\berrors\b", browser.find_element("tag name", "body").text, re.IGNORECASE)
    assert not visible(browser, ".good")
    assert visible(browser, ".file > summary .warning")


def test_each_export_shows_its_output_and_proof_and_unfolds_to_what_it_holds(browser, run, tmp_path):
    result = replace(
        run.files[1].result,
        clips=[ExportedClip("Run", "out/hero.fbx", 1, 24, loop=True)],
        left_out=[LeftOut("bone", name, "it deforms nothing") for name in ("ik.L", "ik.R")],
        humanoid={"Hips": "pelvis"},
    )
    show(browser, Run("export", [FileResult(f"{n}.blend", result) for n in range(20)]), tmp_path)
    assert sum("fine.fbx" in line and "0.0000 mm" in line for line in texts(browser, ".line")) == 20
    visible(browser, ".path")[0].click()
    visible(browser, ".humanoid > summary")[0].click()
    WebDriverWait(browser, 10).until(lambda _: visible(browser, ".humanoid td"))
    assert texts(browser, "td") == [
        *("Run", "frames 1 to 24, loops", "hero.fbx"),
        *("bone", "ik.L, ik.R", "it deforms nothing"),
        *("Hips", "pelvis"),
    ]


def test_the_focus_never_lies_behind_the_bar(browser, run, tmp_path):
    show(browser, many(run), tmp_path, 700)
    browser.execute_script("[...document.querySelectorAll('.file > summary')].at(-1).focus()")
    gap = """return document.activeElement.getBoundingClientRect().top
        - document.getElementById("filters").getBoundingClientRect().bottom"""
    for _ in range(25):
        ActionChains(browser).key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(Keys.SHIFT).perform()
        assert browser.execute_script(gap) >= -1


def test_filters_apply_after_back_and_can_be_cleared(browser, run, tmp_path):
    show(browser, replace(run, files=[*run.files, FileResult("art\\de\u0301cor.blend")]), tmp_path)
    visible(browser, "#search")[0].send_keys("art/d\u00e9")
    assert texts(browser, "#shown") == ["1 of 4 files"]
    (tmp_path / "other.html").touch()
    browser.get((tmp_path / "other.html").as_uri())
    browser.back()
    WebDriverWait(browser, 10).until(lambda _: len(visible(browser, ".file")) == 1)
    visible(browser, "#clear")[0].click()
    assert (len(visible(browser, ".file")), visible(browser, "#search")[0].get_attribute("value")) == (4, "")


def test_files_that_an_interrupted_run_did_not_read_have_not_failed(browser, run, tmp_path):
    show(browser, replace(run, files=[run.files[1], FileResult("later.blend", error=INTERRUPTED)]), tmp_path)
    assert texts(browser, ".file > summary .badge") == ["not done", "ok"]
    assert "failed" not in texts(browser, "#summary")[0]


def flick(target, frames, degrees=60, last=70):
    """Key a turn there and back within each of these frames, which Unity cannot play."""
    poses = {1: (0, 0, 0), last: (0, 0, 0)}
    for frame in frames:
        poses |= {frame: (0, 0, 0), frame + 0.5: (0, 0, degrees), frame + 1: (0, 0, 0)}
    target.rotation_mode = "XYZ"
    key(target, "rotation_euler", poses, "LINEAR")


def middle_of(element):
    return element.rect["x"] + element.rect["width"] / 2


def shaded_frames(browser):
    """The frames of each band, as a reader takes them from the ticks of the axis."""
    first, *_, last = visible(browser, ".tick")
    start, end = (int(tick.get_attribute("textContent")) for tick in (first, last))
    per_pixel = (end - start) / (middle_of(last) - middle_of(first))
    edges = ((band.rect["x"], band.rect["x"] + band.rect["width"]) for band in visible(browser, ".faulty"))
    return [tuple(round(start + (x - middle_of(first)) * per_pixel) for x in pair) for pair in edges]


def test_a_fault_that_recurs_gives_the_frames_of_each_band(browser, tmp_path):
    new_door()
    starts = (10, 21, 33, 41, 52, 63)
    flick(add("Flick"), starts)
    run = checked("playback-drift", route="fbx")
    show(browser, replace(run, files=decode(encode(run.files))), tmp_path)
    listed = "frames 10 to 11, 21 to 22, 33 to 34, 41 to 42, 52 to 53 and 63 to 64"
    assert shaded_frames(browser) == [(start, start + 1) for start in starts]
    assert texts(browser, "figcaption")[0].endswith(f"Shaded: {listed}.")
    assert f"6 times, at {listed}" in texts(browser, ".finding p")[0]
    assert "6 times in frames 10 to 64" in texts(browser, ".title")[0]
    assert listed in FORMATS["text"](run)


def test_a_long_list_of_bands_is_folded_and_whole(browser, tmp_path):
    new_door()
    flick(add("Flick"), range(10, 310, 10), last=320)
    show(browser, checked("playback-drift", route="fbx"), tmp_path)
    assert visible(browser, "figcaption")[0].text.endswith("Shaded: 30 times in frames 10 to 301")
    visible(browser, "figcaption summary")[0].click()
    assert all(f" {start} to {start + 1}" in visible(browser, "figcaption")[0].text for start in range(10, 310, 10))


@pytest.mark.parametrize("width", [390, 1200])
@pytest.mark.parametrize("starts", [[3], [10, 21, 33, 41, 52], [-4, 9, 700, 5000, 12000]])
def test_the_axis_has_regular_ticks_on_whole_frames_that_do_not_touch(browser, tmp_path, starts, width):
    new_door()
    flick(add("Flick"), starts, last=starts[-1] + 2.5)
    show(browser, checked("playback-drift", route="fbx"), tmp_path, width)
    frames, boxes = list(map(int, texts(browser, ".tick"))), [tick.rect for tick in visible(browser, ".tick")]
    assert len(frames) >= 3
    assert len({after - before for before, after in pairwise(frames)}) == 1
    assert all(left["x"] + left["width"] + 4 < right["x"] for left, right in pairwise(boxes))


@pytest.mark.parametrize(
    ("worst", "other", "bands", "frames"),
    [
        (range(5, 8), range(3, 10), [(3, 10)], "3 and 10"),
        ([20], range(2, 45), [(2, 45)], "2 and 45"),
        ([5], [7], [(5, 6), (7, 8)], "5 to 6 and 7 to 8"),
    ],
)
def test_a_merged_finding_has_the_same_frames_in_its_heading_text_and_plot(
    browser, tmp_path, worst, other, bands, frames
):
    new_door()
    rig = add_rig("Rig", {"Thigh": ((0, 0, 2), (0, 0, 1), None), "Shin": ((0, 0, 1), (0, 0, 0), "Thigh")})
    flick(rig.pose.bones["Shin"], worst, 80)
    flick(rig.pose.bones["Thigh"], other, 40)
    show(browser, checked("playback-drift", route="fbx"), tmp_path)
    [heading], message = texts(browser, ".title"), texts(browser, ".finding p")[0]
    assert shaded_frames(browser) == bands
    assert re.findall(r"\d+", heading) == re.findall(r"\d+", frames)
    assert message.count("frames") == 1
    assert message.endswith(f"frames {frames}.")
    assert "Thigh" in message
    assert "Rig > Shin and Thigh" in heading
    curve, last_band = visible(browser, "polyline.z")[0].rect, visible(browser, ".faulty")[-1].rect
    assert curve["x"] < visible(browser, ".faulty")[0].rect["x"]
    assert curve["x"] + curve["width"] > last_band["x"] + last_band["width"]


@pytest.mark.parametrize("by", ["search", "severity"])
def test_filtering_while_scrolled_down_shows_the_first_match(browser, run, tmp_path, by):
    files = [replace(run.files[0], path=f"{'hero' if n % 2 else 'prop'}{n}.blend") for n in range(200)]
    show(browser, replace(run, files=files), tmp_path)
    browser.execute_script("scrollTo(0, 3000)")
    if by == "search":
        visible(browser, "#search")[0].send_keys("hero")
    else:
        visible(browser, '[value="note"]')[0].click()
    gap = "return arguments[0].getBoundingClientRect().top - filters.getBoundingClientRect().bottom"
    assert browser.execute_script(gap, visible(browser, ".file")[0]) == pytest.approx(0, abs=2)


def test_no_match_is_said(browser, run, tmp_path):
    show(browser, run, tmp_path)
    assert texts(browser, "main .notice") == []
    visible(browser, "#search")[0].send_keys("dragon")
    assert texts(browser, "main .notice")[0].startswith("No file matches")
    visible(browser, "#clear")[0].click()
    assert texts(browser, "main .notice") == []


def test_the_top_says_how_many_files_need_work(browser, run, tmp_path):
    note = Finding("unapplied-scale", "note", "Rock", None, None, "It is scaled.", "Apply it.")
    more = [FileResult("noted.blend", Result(findings=[note])), FileResult("held.blend", Result(kept=["held.fbx"]))]
    show(browser, replace(run, files=[*run.files, *more]), tmp_path)
    assert texts(browser, "#verdict") == ["3 of 5 files need work."]
    assert texts(browser, ".path")[2:] == ["held.blend", "noted.blend", "fine.blend"]
    assert "not replaced" in texts(browser, ".badge")
    show(browser, replace(run, files=more[:1]), tmp_path)
    assert texts(browser, "#verdict") == ["The file needs no work."]
    show(browser, replace(run, command="inspect"), tmp_path)
    assert texts(browser, "#verdict") == []


def performed(command, folder):
    """A run of the command line's worker on the open scene."""
    save(path := folder / "hero.blend")
    output = str(folder / "hero.fbx") if command == "export" else None
    return Run(command, [perform(Task(command, str(path), output=output, with_nodes=True), already_open=True)])


@pytest.mark.parametrize("command", ["check", "export"])
def test_a_character_without_clips_is_told_so(browser, tmp_path, command):
    new_door()
    show(browser, performed(command, tmp_path), tmp_path)
    assert "no clips" not in browser.find_element("tag name", "main").text
    add_skin("Body", rig := add_rig("Rig"))
    show(browser, performed(command, tmp_path), tmp_path)
    assert "no clips" in texts(browser, ".file > summary .badge")
    assert "has a skeleton but no clips" in texts(browser, ".no-clips")[0]
    key(rig.pose.bones[0], "location", {1: (0, 0, 0), 9: (0, 1, 0)})
    show(browser, performed(command, tmp_path), tmp_path)
    assert "no clips" not in browser.find_element("tag name", "main").text


def test_a_folded_file_spells_out_the_severity_of_each_finding(browser, run, tmp_path):
    show(browser, many(run), tmp_path)
    for severity in ("error", "warning", "note"):
        badges = texts(browser, f".file > summary .badge.{severity}")
        assert badges
        assert all(badge.startswith(f"{severity}: ") for badge in badges)


def test_an_image_that_blender_loaded_three_times_is_left_out_once(browser, tmp_path):
    new_door()
    for name, path in (("Lid", "//maps/rust.png"), ("Pot", "//maps/rust.png"), ("Pan", "//maps/./rust.png")):
        image = bpy.data.images.new("rust.png", 2, 2)
        image.source, image.filepath = "FILE", path
        textured(name, image)
    show(browser, performed("export", tmp_path), tmp_path)
    assert texts(browser, ".left-out > summary") == ["1 left out"]
    assert " ".join(texts(browser, ".left-out td")).count("rust.png") == 1


def test_a_name_that_wraps_keeps_its_indent(browser, tmp_path):
    new_door()
    names = [f"mixamorig:RightHandMiddleFinger{number}" for number in range(14)]
    add_rig("Rig", {name: ((0, 0, z), (0, 0, z + 1), z and names[z - 1]) for z, name in enumerate(names)})
    show(browser, Run("inspect", [FileResult("a.blend", api.inspect())]), tmp_path, 390)
    starts_of_lines = """return [...document.querySelectorAll(".nodes td:first-child")].map((cell) => {
        const range = document.createRange(), text = cell.firstChild;
        range.setStart(text, text.data.search(/\\S/));
        range.setEnd(text, text.length);
        return [...range.getClientRects()].map((line) => line.left);
    })"""
    bones = [lines for lines in browser.execute_script(starts_of_lines) if len(lines) > 1]
    assert len(bones) == len(names)
    assert all(len(set(lines)) == 1 and len(lines) <= 4 for lines in bones)
    assert all(parent[0] + 3 < child[0] for parent, child in pairwise(bones))
