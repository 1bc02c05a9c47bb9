"""The HTML report in headless Chromium."""

import os
import shutil
from dataclasses import replace

import pytest
from selenium import webdriver
from selenium.webdriver.support.ui import Select

from trueup.report import FORMATS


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


def show(browser, run, folder):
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
    for code, curves in (("gimbal-lock", 3), ("euler-flip", 3), ("quaternion-flip", 4)):
        assert len(visible(browser, f'[data-code="{code}"] polyline')) == curves + 1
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
