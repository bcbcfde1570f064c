"""The page in headless Chromium. Every test also fails on an error in the console."""

import re
import shlex

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import pca_image
from pca_image.demo.drawing import drawn_errors
from pca_image.demo.library import MOST_UPLOADS
from tests.cli.program import reports, run
from tests.demo.inputs import array_of, file_of, scene
from tests.demo.lesson import SMALL_PATCH, STEPS, choose_file, choose_image, go_to
from tests.web.browser import download, drag, hold_next, number, pixels_on, settle, shown, slide


def test_turning_the_axis_and_dragging_dots(page):
    form = go_to(page, "axes")
    assert number(form, "kept") < 50
    drag(form.locator(".handle"), 150, 30)
    assert 50 < number(form, "kept") < number(form, "most")
    form.get_by_role("button", name="Turn to the best axis").click()
    best = number(form, "most")
    assert number(form, "kept") == pytest.approx(best, abs=0.11)

    drag(form.locator(".dot").first, 0, -200)
    dragged = number(form, "most")
    assert dragged < best - 5
    form.locator(".dot").first.press("Shift+ArrowDown")
    assert number(form, "most") > dragged

    grid = form.locator(".square .grid")
    assert grid.first.evaluate("line => line.getBBox().height") == pytest.approx(
        grid.last.evaluate("line => line.getBBox().width"), abs=0.1
    )

    form.get_by_label("Pixel pairs").check()
    settle(page)
    form.get_by_role("button", name="Turn to the best axis").click()
    assert shown(form, "angle") == "45°"


def test_eigenpatches_by_channel_and_patch_size(page):
    form = go_to(page, "patches")
    assert shown(form, "count") == "108 patches"
    expect(form.locator(".eigenpatches canvas")).to_have_count(64)
    form.get_by_label(SMALL_PATCH).check()
    form.get_by_label("R, G, B").check()
    form.get_by_label("Blue").check()
    form.locator(".picker").click(position={"x": 3, "y": 3})
    assert shown(form, "vector") == str(tuple(scene()[:4, :4, 2].ravel().tolist()))
    expect(form.locator(".eigenpatches canvas")).to_have_count(16)
    form.get_by_label("Eigenpatch 1:").press("ArrowRight")
    assert shown(form, "eigenvalue").startswith("No. 2:")


def test_an_eigenvalue_of_zero_does_not_stretch_the_chart(page):
    form = go_to(page, "patches")
    choose_file(page, "few.png", file_of(scene(32, 32)))
    expect(form.locator('[data-show="count"]')).to_have_text("16 patches")
    ticks = form.locator('[data-part="eigenvalues"] [text-anchor="end"]').all_text_contents()
    assert 0 < max(map(len, ticks)) <= len("0.01")


@pytest.mark.parametrize(("by", "option"), [("Count", ["-k", 11]), ("Variance", ["--variance", 0.985])])
def test_numbers_and_picture_equal_the_command_line_s(page, photo, tmp_path, by, option):
    form = go_to(page, "top-k")
    form.get_by_role("radio", name=by).check()
    slide(form, "k" if by == "Count" else "variance", 11)
    slide(form, "coarseness", 11)
    output = tmp_path / "same.pca"
    printed = run("compress", photo, *option, "-q", 90, "--effort", 2, "-o", output).stdout
    for name, words in {
        "ratio": "compression ratio",
        "psnr": "PSNR",
        "retained": "retained variance",
    }.items():
        assert f"{words} {shown(form, name)}" in printed
    assert number(form, "bytes") == output.stat().st_size
    assert f"Bases {reports('info', output)[0]['bytes']['bases']:,} B" in form.locator(".shares").inner_text()
    original, decoded, errors = form.locator(".layer canvas").all()
    assert np.array_equal(pixels_on(original), scene())
    assert np.array_equal(pixels_on(decoded), pca_image.decode(output.read_bytes()))
    assert np.array_equal(pixels_on(errors), array_of(drawn_errors(scene(), pixels_on(decoded))))
    assert download(form, "pca", tmp_path).read_bytes() == output.read_bytes()


def test_zoom_is_linked_and_the_split_moves(page):
    form = go_to(page, "top-k")
    split, errors = form.locator(".pane").all()
    errors.press("+")
    assert shown(form, "zoom") == "2\N{MULTIPLICATION SIGN}"
    drag(errors, 40, 0)
    for pane in split, errors:
        frame, picture = pane.bounding_box(), pane.locator("canvas").last.bounding_box()
        assert picture["width"] == pytest.approx(2 * frame["width"], abs=1)
        assert frame["x"] - picture["x"] == pytest.approx(frame["width"] / 2 - 40, abs=1)
    divider = form.get_by_role("slider", name="Split")
    drag(divider, -split.bounding_box()["width"] / 4, 0)
    divider.press("ArrowRight")
    assert float(divider.get_attribute("aria-valuenow")) == pytest.approx(27, abs=0.5)


def test_a_late_answer_never_replaces_a_newer_one(page):
    form = go_to(page, "top-k")
    slide(form, "k", 2)
    newest = shown(form, "bytes")
    held = hold_next(page, "top-k")
    for k in 30, 20, 2:
        slide(form, "k", k)
    expect(form).to_contain_class("slow")
    with page.expect_response(lambda response: '"k":30' in (response.request.post_data or "")):
        held().continue_()
    assert shown(form, "bytes") == newest
    assert " -k 2 " in shown(form, "command")
    expect(form).not_to_contain_class("slow")


def test_a_late_answer_is_drawn_with_its_own_image(page):
    go_to(page, "axes")
    held = hold_next(page, "one-patch")
    page.keyboard.press("4")
    route = held()
    page.keyboard.press("1")
    expect(page.locator("#axes")).to_be_visible()
    choose_image(page, "brick.png")
    route.continue_()
    settle(page)
    choose_image(page, "photo.png")
    assert np.array_equal(pixels_on(go_to(page, "one-patch").locator(".picker canvas")), scene())


def test_one_patch_plays_up_to_the_real_one(page):
    form = go_to(page, "one-patch")
    form.get_by_label(SMALL_PATCH).check()
    form.locator(".picker").click(position={"x": 3, "y": 3})
    form.locator(".picker").press("ArrowDown")
    assert shown(form, "place") == "The patch at 0, 4"
    form.get_by_label("After 0").check()
    built = form.locator('[data-part="built"]')
    assert shown(form, "sum") == "The mean alone"
    assert not np.array_equal(pixels_on(built), scene()[4:8, :4])
    slide(form, "added", 14)
    form.get_by_role("button", name="Play").click()
    expect(form.locator('[data-show="added"]')).to_have_text("16 of 16")
    assert np.array_equal(pixels_on(built), scene()[4:8, :4])


def test_the_image_s_own_basis_wins(page):
    form = go_to(page, "bases")
    own, other, cosine, random = form.locator("[data-rival]").all()
    borrowed = number(other, "psnr")
    assert number(own, "psnr") > max(borrowed, number(cosine, "psnr")) > number(random, "psnr")
    form.get_by_label("Borrow from").select_option(label="brick.png")
    assert number(other, "psnr") != borrowed


def test_noise_goes_with_the_weak_components(page):
    form = go_to(page, "noise")
    slide(form, "sigma", 30)
    slide(form, "k", 64)
    assert shown(form, "cleaned") == shown(form, "noisy")
    form.get_by_role("button", name="Go to the peak").click()
    assert number(form, "cleaned") > number(form, "noisy") + 4


@pytest.mark.parametrize("codec", ["Adaptive", "Textbook"])
def test_downloads_decode_and_the_command_writes_them(page, tmp_path, monkeypatch, codec):
    form = go_to(page, "codecs")
    slide(form, "level", 70)
    form.get_by_role("radio", name=codec).check()
    entry = form.locator(f'[data-rival="{codec.lower()}"]')
    assert number(entry, "bytes") <= number(form, "level")
    expect(form.locator(".plot .mark")).to_have_count(4)
    assert all(curve.get_attribute("points") for curve in form.locator("polyline").all())

    data = download(form, "pca", tmp_path).read_bytes()
    assert len(data) == number(entry, "bytes")
    assert np.array_equal(pca_image.decode(data), pixels_on(entry.locator("canvas")))
    assert np.array_equal(pca_image.decode(data), Image.open(download(form, "png", tmp_path)))
    download(form, "source", tmp_path)
    monkeypatch.chdir(tmp_path)
    report = reports(*shlex.split(shown(form, "command"))[1:])[0]
    assert (tmp_path / report["output"]).read_bytes() == data
    assert shown(entry, "psnr") == f"{report['psnr_db']:.2f} dB"


def test_a_bad_upload_leaves_the_lesson_as_it_was(page, complaints):
    form = go_to(page, "top-k")
    before = form.inner_text()
    choose_file(page, "<img src=x>.png", b"plain words")
    expect(page.get_by_role("alert")).to_contain_text("<img src=x>.png: not an image")
    expect(page.get_by_role("radio", name="photo.png")).to_be_checked()
    assert form.inner_text() == before
    page.get_by_role("button", name="Dismiss").click()
    assert "400" in complaints.pop()  # Chromium logs every refusal.


def test_a_dropped_photograph_is_scaled_down_and_the_page_says_so(page):
    go_to(page, "axes")
    transfer = page.evaluate_handle(
        """bytes => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([new Uint8Array(bytes)], "<b>big.png"));
          return transfer;
        }""",
        list(file_of(np.zeros((1024, 1536), np.uint8))),
    )
    page.dispatch_event("main", "drop", {"dataTransfer": transfer})
    expect(page.locator("#image-note")).to_contain_text(
        "<b>big.png: scaled down from 1536 x 1024 to 768 x 512"
    )


def test_two_tabs_do_not_disturb_each_other(page, open_page, address, complaints):
    form = go_to(page, "top-k")
    choose_file(page, "mine.png", file_of(scene(32, 32)))
    expect(form.locator('[data-show="command"]')).to_contain_text("mine.png")
    before = shown(form, "bytes")

    second = open_page()
    slide(go_to(second, "top-k"), "k", 1)
    for seed in range(MOST_UPLOADS):  # Enough to push the first tab's image out of the server.
        second.request.post(f"{address}api/upload", data=file_of(scene(16, 16, seed)))
    expect(second.get_by_role("radio", name="mine.png")).to_have_count(0)

    page.bring_to_front()
    slide(form, "k", 1)
    assert shown(form, "bytes") != before
    slide(form, "k", 6)
    assert shown(form, "bytes") == before
    assert "410" in complaints.pop()


def test_the_keyboard_alone_moves_through_the_lesson(page):
    go_to(page, "axes")
    page.keyboard.press("3")
    expect(page.locator("#top-k h2")).to_be_focused()
    for key in "Tab", "Tab", "ArrowRight":
        page.keyboard.press(key)
    assert " -k 7 " in shown(page.locator("#top-k"), "command")
    page.locator("#next").press("Enter")
    expect(page.locator("#one-patch h2")).to_be_focused()
    page.go_back()
    expect(page.locator("#top-k")).to_be_visible()


def test_a_spectrum_is_built_from_eigenspectra_and_the_files_are_real(page, tmp_path, monkeypatch):
    form = go_to(page, "spectra")
    form.locator(".picker").click(position={"x": 1, "y": 1})
    form.locator(".picker").press("ArrowRight")
    assert shown(form, "place") == "The pixel at 1, 0"
    slide(form, "added", 0)
    from_mean = number(form, "error")
    slide(form, "added", 7)
    form.get_by_role("button", name="Play").click()
    expect(form.locator('[data-show="added"]')).to_have_text("8 of 8")
    assert number(form, "error") < from_mean / 2
    assert number(form, "retained") > 95 > 80 > number(form, "cosines")
    data = download(form, "pca", tmp_path).read_bytes()
    assert f"{len(data):,} bytes" in form.locator(".sizes").inner_text()
    download(form, "source", tmp_path)
    monkeypatch.chdir(tmp_path)
    assert (tmp_path / reports(*shlex.split(shown(form, "command"))[1:])[0]["output"]).read_bytes() == data
    expect(page.locator("#credit")).to_contain_text("CC BY 3.0")


def test_a_digit_changes_along_a_component(page):
    form = go_to(page, "digits")
    start, moved = (form.locator(f'[data-part="{name}"]') for name in ("start", "moved"))
    form.get_by_label("Digit 3").check()
    form.get_by_label("Component 2", exact=True).check()
    assert shown(form, "component") == "No. 2"
    assert not np.array_equal(pixels_on(start), pixels_on(moved))
    slide(form, "move", 0)
    settle(page)
    assert np.array_equal(pixels_on(start), pixels_on(moved))
    expect(page.locator("#credit")).to_contain_text("CC BY 4.0")


def test_a_basis_with_fewer_than_k_axes_says_so(page):
    form = go_to(page, "bases")
    choose_file(page, "tiny.png", file_of(scene(32, 32)))
    expect(form.locator('[data-show="few-patches"]')).to_contain_text("only 16 patches")
    choose_image(page, "photo.png")
    form.get_by_label("Borrow from").select_option(label="tiny.png")
    own, other, *_ = form.locator("[data-rival]").all()
    assert shown(other, "remark") == ""
    slide(form, "k", 64)
    assert shown(other, "remark").startswith("Only 16 axes")
    assert shown(own, "remark") == ""


@pytest.mark.parametrize(
    ("setting", "wish"), [("by=variance&variance=18", "99.95% takes"), ("k=40", "for 40")]
)
def test_a_file_with_less_than_was_asked_for_gives_the_reason(open_page, printed_address, setting, wish):
    image = printed_address.split("?")[1]
    form = open_page(f"#/top-k?{image}&{setting}&coarseness=90").locator("#top-k")
    expect(form.get_by_role("status")).to_contain_text(wish)
    assert "A finer step" in shown(form, "remark")
    slide(form, "coarseness", 1)
    assert shown(form, "remark") == ""


def test_nothing_is_said_in_a_tooltip_alone(page):
    form = go_to(page, "patches")
    expect(form.get_by_text("differences between pixels three apart")).to_be_visible()
    assert shown(form, "weights").startswith("This channel is 0.")
    assert page.locator("[title]").evaluate_all("all => all.every(one => one.title === one.ariaLabel)")


def test_zoom_keys_work_anywhere_and_the_page_names_its_keys(page):
    form, hidden = go_to(page, "noise"), go_to(page, "top-k")
    go_to(page, "noise")
    form.locator('input[name="k"]').press("+")
    page.locator("#next").press("+")
    assert (number(form, "zoom"), number(hidden, "zoom")) == (4, 1)
    page.keyboard.press("0")
    assert number(form, "zoom") == 1
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("zoom in, zoom out")
    page.get_by_role("button", name="Close").click()
    expect(page.get_by_role("dialog")).to_be_hidden()


@pytest.mark.parametrize(
    ("step", "first", "below", "changes"),
    [
        ("patches", "Eigenpatch 1:", "Eigenpatch 9:", "color"),
        ("one-patch", "After 4", "After 17", "color"),
        ("digits", "Component 1", "Component 9", "k"),
    ],
)
def test_down_moves_a_row_and_the_focus_survives_a_redraw(page, step, first, below, changes):
    form = go_to(page, step)
    form.get_by_label(first).first.press("ArrowDown")
    settle(page)
    expect(form.get_by_role("radio", name=below)).to_be_checked()
    form.locator(f'[name="{changes}"]').last.dispatch_event("input")
    settle(page)
    expect(form.get_by_role("radio", name=below)).to_be_focused()


def test_on_a_phone_each_button_is_beside_what_it_changes(page):
    page.set_viewport_size({"width": 340, "height": 700})
    results = {"one-patch": "built", "spectra": "spectrum", "axes": "cloud", "noise": "viewer"}
    for step, name in results.items():
        form = go_to(page, step)
        button = form.locator('[name="play"], [name="best"]').bounding_box()
        result = form.locator(f'[data-part="{name}"]').bounding_box()
        gap = max(button["y"] - result["y"] - result["height"], result["y"] - button["y"] - button["height"])
        assert gap < 80, step


def test_every_step_fits_a_phone(page):
    page.set_viewport_size({"width": 340, "height": 700})
    for step in STEPS:
        go_to(page, step)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, step


def test_on_a_phone_the_slider_stays_in_reach_of_its_numbers(page):
    page.set_viewport_size({"width": 340, "height": 700})
    form = go_to(page, "top-k")
    form.locator(".shares").scroll_into_view_if_needed()
    expect(form.locator("h2")).not_to_be_in_viewport()
    expect(form.locator('input[name="k"]')).to_be_in_viewport()


def test_the_theme_follows_the_system_and_the_button(page):
    def paper():
        return int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])

    go_to(page, "axes")
    assert paper() > 200
    page.emulate_media(color_scheme="dark")
    assert paper() < 50
    page.get_by_role("button", name="Switch between light and dark").click()
    assert paper() > 200
