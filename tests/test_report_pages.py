"""The pages, in headless Chromium."""

import json
import subprocess
from urllib.parse import urldefrag

import pytest
from conftest import PROGRAM
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

TARGETS = [
    "ties-away",
    "minus-zero-lost",
    "nan-as-480",
    "inputs-flushed",
    "other-scale-rule",
    "short-accumulator",
]
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    out = tmp_path_factory.mktemp("site")
    targets = [f"faulty:{name}" for name in TARGETS]
    options = ["--tier", "quick", "--out", out, "--meta", f"part={MARKUP}"]
    subprocess.run([PROGRAM, "run", *targets, *options], capture_output=True, check=False)
    return out


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in ["headless=new", "no-sandbox", "disable-gpu", "disable-dev-shm-usage"]:
        options.add_argument(flag)
    # The browser's own services stay off the network too.
    options.add_argument("host-resolver-rules=MAP * ~NOTFOUND")
    options.add_argument("no-proxy-server")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as driver:
        yield driver


def find(browser, selector):
    return browser.find_elements(By.CSS_SELECTOR, selector)


def set_screen(browser, width, height, scheme="light", media="screen"):
    size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media, "features": features})


# One test, so that one browser is started however the tests are shared out.
def test_the_pages_work_in_a_browser(browser, site):
    check_links_and_requests(browser, site)
    check_filter(browser, site)
    check_first_screen(browser, site)
    check_pictures(browser, site)
    check_print(browser, site)


def check_links_and_requests(browser, site):
    pages = [path.as_uri() for path in site.rglob("*.html")]
    assert len(pages) == len(TARGETS) + 1
    links, places = set(), set(pages)
    for page in pages:
        browser.get(page)
        links.update(browser.execute_script("return [...document.links].map(a => a.href)"))
        ids = browser.execute_script("return [...document.querySelectorAll('[id]')].map(e => e.id)")
        assert len(ids) == len(set(ids))
        places.update(f"{page}#{name}" for name in ids)
        assert not find(browser, "script, img")
    assert links
    assert links <= places
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requested = {
        urldefrag(event["params"]["request"]["url"]).url
        for event in events
        if event["method"] == "Network.requestWillBeSent"
        and event["params"]["documentURL"].startswith("file:")
    }
    assert requested - {"data:,"} == set(pages)


def check_filter(browser, site):
    def operations_shown():
        return [name.text for name in find(browser, "#matrix tbody code") if name.is_displayed()]

    set_screen(browser, 1280, 720)
    browser.get((site / "index.html").as_uri())
    assert "decode/e4m3/f32" in operations_shown()
    find(browser, "label")[0].click()
    assert operations_shown() == ["encode/f32/e2m1/sat"]  # the one that two targets offer
    find(browser, "tr.differs a")[0].click()
    assert "0.25 (0x3e800000) gave 0x1" in find(browser, ":target")[0].text


def check_first_screen(browser, site):
    backgrounds = set()
    for width, height, scheme in [(1280, 720, "light"), (375, 740, "dark")]:
        set_screen(browser, width, height, scheme)
        browser.get((site / "faulty-ties-away/report.html").as_uri())
        verdicts = find(browser, ".formats .verdict")
        assert [verdict.text for verdict in verdicts].count("nonconformant") == 1
        assert verdicts[5].rect["y"] + verdicts[5].rect["height"] < height
        assert MARKUP in find(browser, "header")[0].text
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width
        backgrounds.add(find(browser, "body")[0].value_of_css_property("background-color"))
    assert len(backgrounds) == 2


def check_print(browser, site):
    set_screen(browser, 720, 1000, "dark", "print")
    browser.get((site / "faulty-ties-away/report.html").as_uri())
    assert "255, 255, 255" in find(browser, "body")[0].value_of_css_property("background-color")
    (folded,) = find(browser, ".operation table")
    assert browser.execute_script("return arguments[0].checkVisibility()", folded)


def check_pictures(browser, site):
    for target, subjects in {
        "ties-away": ["Result against input"],
        "inputs-flushed": ["Result against input", "by binade"],
        "nan-as-480": ["Every code"],
        "other-scale-rule": ["Scale against amax"],
        "short-accumulator": ["Error of random products"],
    }.items():
        browser.get((site / f"faulty-{target}/report.html").as_uri())
        for subject in subjects:
            selector = f"article svg[aria-label*='{subject}'] :is(.wrong, .bar)"
            assert find(browser, selector)[0].rect["width"] > 0, (target, subject)
