"""Follows docs/tutorial.md as a reader would. Run as a program, it rewrites the page's pictures."""

import base64
import io
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path

from browser import Browser
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "tutorial.md"
CHECKOUT = ("Makefile", "pyproject.toml", "LICENSE", "examples", "include", "packaging", "src")
# Each picture, and the file that it shows as the commands above it leave that.
SOURCES = {
    "pictures/curve_loss.svg": "out/curve_loss.svg",
    "pictures/compare_split.svg": "out/compare_split.svg",
    "pictures/passages.png": "passages.html",
    "pictures/compare_split_two_models.svg": "out/compare_split.svg",
}


@dataclass
class Step:
    """A block of commands that has been run."""

    discussion: str  # The page, from that block to the next.
    printed: str
    pictured: dict[str, str]  # The source of each picture in the discussion.


def check_out(folder):
    """The copy shares the checkout's build, and its environment borrows torch from this one."""
    for name in CHECKOUT:
        copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy2
        copy(ROOT / name, folder / name)
    (folder / "build").symlink_to(Path(os.environ.get("EARLYTOK", ROOT / "build" / "earlytok")).parent)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder / "env"}))
    packages.mkdir(parents=True)
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))


def follow(folder):
    check_out(folder)
    # Each block has a shell of its own, so PATH keeps the reader's environment active.
    path = os.pathsep.join(
        [str(folder / "env" / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    variables = os.environ | {"PATH": path, "PYTHONPATH": "", "EARLYTOK_LIBRARY": "", "MAKEFLAGS": ""}
    steps = []
    for part in PAGE.read_text().split("```sh\n")[1:]:
        commands, discussion = part.split("```", 1)
        printed = subprocess.check_output(["sh", "-ec", commands], cwd=folder, env=variables, text=True)
        pictures = re.findall(r"!\[.*\]\((.*)\)", discussion)
        pictured = {picture: (folder / SOURCES[picture]).read_text() for picture in pictures}
        steps.append(Step(discussion, printed, pictured))
    return steps


def photograph_passages(html, folder):
    """The passages that gain most, in few colours so that the file is small."""
    (folder / "shown.html").write_text(html)
    browser = Browser(folder / "profile")
    browser.show(folder / "shown.html", width=800)
    top, bottom = browser.evaluate(
        "[...document.querySelectorAll('h2')].slice(0, 2).map(heading => heading.getBoundingClientRect().top)"
    )
    clip = {"x": 0, "y": top - 12, "width": 800, "height": bottom - top, "scale": 1}
    shot = browser.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
    browser.close()
    return (
        Image.open(io.BytesIO(base64.b64decode(shot["data"]))).convert("RGB").quantize(64, Image.MAXCOVERAGE)
    )


def rewrite_pictures(folder):
    for step in follow(folder):
        for picture, source in step.pictured.items():
            if picture.endswith(".png"):
                photograph_passages(source, folder).save(PAGE.parent / picture, optimize=True)
            else:
                (PAGE.parent / picture).write_text(source)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rewrite_pictures(Path(scratch))
