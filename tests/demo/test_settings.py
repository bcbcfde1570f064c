"""What the user chose is what the page shows, saves and acts on, whatever comes between."""

import re

import pytest
from playwright.sync_api import expect

from tests.demo.inputs import file_of, scene
from tests.demo.lesson import LARGE_PATCH, PATCH, SMALL_PATCH, choose_file, choose_image, go_to
from tests.web.browser import download, drag, hold_next, number, running, settle, shown, slide

ON_SHOW = """() => [
  document.documentElement.dataset.theme,
  document.querySelector("#credit").textContent,
  document.querySelector(".step:not([hidden])").innerText,
  [...document.querySelectorAll(".step:not([hidden]) :is([type=range], :checked)")].map((one) => one.value),
  [...document.querySelectorAll(".step:not([hidden]) :is(.viewer, .marker)")].map((one) => one.style.cssText),
]"""


def on_show(page):
    expect(page.locator("#credit")).not_to_be_empty()
    settle(page)
    return page.evaluate(ON_SHOW)


def test_the_address_gives_the_same_view(page, address):
    form = go_to(page, "top-k")
    choose_image(page, "coffee.png")
    page.get_by_role("button", name="Switch between light and dark").click()
    slide(form, "k", 20)
    form.get_by_label(LARGE_PATCH).check()
    page.keyboard.press("+")
    chosen = on_show(page)
    assert page.url == f"{address}#/top-k?image=coffee&theme=dark&k=20&patch=16&zoom=2,0.5,0.5,50"
    page.reload()
    assert on_show(page) == chosen
    page.goto("about:blank")
    page.go_back()
    assert on_show(page) == chosen
    go_to(page, "digits")
    page.get_by_role("button", name="Switch between light and dark").click()
    page.go_back()
    expect(form).to_be_visible()
    assert on_show(page) == chosen


def test_the_address_holds_what_no_slider_shows_in_every_step(page, open_page):
    drag(go_to(page, "axes").locator(".dot").first, 0, -100)
    form = go_to(page, "patches")
    choose_file(page, "lent.png", file_of(scene(seed=2)))
    expect(page.locator("#credit")).to_contain_text("lent.png")
    choose_image(page, "photo.png")
    form.locator(".picker").click(position={"x": 3, "y": 3})
    form.get_by_label("Eigenpatch 7:").check()
    go_to(page, "bases").get_by_label("Borrow from").select_option(label="lent.png")
    go_to(page, "digits").get_by_label("Digit 7").check()
    chosen = {step: go_to(page, step) and on_show(page) for step in ("digits", "axes", "patches", "bases")}
    handed_out = open_page("#" + page.url.split("#")[1])
    for step, view in chosen.items():
        go_to(handed_out, step)
        assert on_show(handed_out) == view


def test_a_mistyped_address_gives_the_nearest_view(open_page, complaints):
    page = open_page("#/one-patch?image=absent&patch=5&added=999&at=x,-4&color=")
    expect(page.get_by_role("alert")).to_contain_text("does not hold this picture")
    expect(page.locator('#one-patch [data-show="added"]')).to_have_text("64 of 64")
    assert shown(page.locator("#one-patch"), "place") == "The patch at 200, 0"
    assert "410" in complaints.pop()


def test_k_outlives_a_smaller_patch(page):
    for step, name in ("top-k", "k"), ("one-patch", "added"), ("bases", "k"), ("noise", "k"):
        form = go_to(page, step)
        slide(form, name, 40)
        form.get_by_label(SMALL_PATCH).check()
        assert shown(form, name) == "16 of 16"
        form.get_by_label(PATCH).check()
        assert shown(form, name) == "40 of 64"


@pytest.mark.parametrize(("step", "topic", "name"), [("top-k", "top-k", "k"), ("codecs", "contest", "level")])
def test_a_download_waits_for_the_setting_on_show(page, tmp_path, step, topic, name):
    form = go_to(page, step)
    before = shown(form, "command")
    held = hold_next(page, topic)
    slide(form, name, 60)
    with page.expect_download() as event:
        form.locator('[data-download="pca"]').click()
        held().continue_()
    assert shown(form, "command") != before
    assert event.value.path().read_bytes() == download(form, "pca", tmp_path).read_bytes()


def test_a_download_waits_for_the_image_that_was_chosen(page):
    form = go_to(page, "top-k")
    held = hold_next(page, "image")
    page.get_by_role("radio", name="brick.png").check()
    with page.expect_download() as event:
        form.locator('[data-download="pca"]').click()
        held().continue_()
    assert event.value.suggested_filename == "brick.k6_patch8_q75_effort2.pca"


def test_the_peak_is_that_of_the_setting_on_show(page):
    form = go_to(page, "noise")
    held = hold_next(page, "noise")
    slide(form, "sigma", 0)
    form.get_by_role("button", name="Go to the peak").click()
    held().continue_()
    expect(form.locator('[data-show="cleaned"]')).to_have_text("exact")


def test_the_page_outlasts_a_restart_of_the_server(open_page, complaints):
    with running("demo") as address:
        page = open_page(address=address)
        form = go_to(page, "top-k")
        choose_file(page, "mine.png", file_of(scene(32, 32)))
        expect(form.locator('[data-show="command"]')).to_contain_text("mine.png")
        before = number(form, "bytes")
    slide(form, "k", 1)
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(form.locator(".stage")).to_have_css("opacity", "0.45")
    with running("demo", "--port", re.search(r":(\d+)", address)[1]):
        expect(form.locator(".stage")).to_have_css("opacity", "1")
        expect(page.locator("#problem")).to_be_hidden()
        assert number(form, "bytes") < before
    assert all("Failed to load resource" in complaint for complaint in complaints)
    complaints.clear()


def test_a_dropped_folder_is_named_and_the_server_is_not_blamed(open_page, context, tmp_path):
    page = open_page()
    form = go_to(page, "top-k")
    session = context.new_cdp_session(page)
    data = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    for kind in "dragEnter", "dragOver", "drop":
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 300, "data": data})
    expect(page.get_by_role("alert")).to_contain_text(f"{tmp_path.name}: it is a folder")
    expect(form.locator(".stage")).to_have_css("opacity", "1")
