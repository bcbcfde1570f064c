"""Runs the manual's examples, and follows its links."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pca_image
from tests.cli.program import COMMAND, ENVIRONMENT, run
from tests.codec.pictures import ROOT, field, photo

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ANALYSIS = ROOT / "docs/analysis.md"
NEEDS_MORE = re.compile(r"pca-image (demo|view)|--cluster|kodak")  # A browser, a scheduler, other images.


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    return [line for line in lines if re.match(r"pca-image |cat ", line) and not NEEDS_MORE.search(line)]


def words(line):
    return shlex.split(line, comments=True)


@pytest.fixture(autouse=True)
def a_users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("photos")
    for name in "photo.png", "photo.jpg", "noisy.png", "photos/a.png":
        Image.fromarray(photo("coffee", 48, 64)).save(name)
    np.save("cube.npy", field((24, 32, 6)))
    Path("vtm.json").write_text(json.dumps({"name": "VTM", "results": {"bpp": [1, 2], "psnr-rgb": [33, 40]}}))


@pytest.mark.parametrize(
    "code", [pytest.param(code, id=page.name) for page in PAGES for code in blocks(page, "python")]
)
def test_python_examples_run_and_print_what_they_say(code, capsys):
    exec(code, {})
    printed = capsys.readouterr().out
    assert all(promise in printed for promise in re.findall(r"^print\(.*\)  # (.*)", code, re.M))
    assert printed or "print(" not in code


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_commands_succeed(page):
    pca_image.compress("photo.png")
    for line in commands(page):
        if page != ANALYSIS and words(line) in map(words, commands(ANALYSIS)):
            continue  # Figures are slow to draw, and once is enough.
        if "|" not in line:
            arguments = words(line)[1:]
            run(*arguments, *["-f"] * (arguments[0] not in ("info", "verify")))
        elif os.name == "posix":
            line = line.replace("pca-image", shlex.join(COMMAND))
            subprocess.run(["bash", "-o", "pipefail", "-c", line], env=ENVIRONMENT, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
