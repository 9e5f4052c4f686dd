"""The manual's snippets run, and its links lead somewhere. CLPOOL_COMMAND is the built command."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import settings
from pages import PAGES, ROOT, blocks_to_run, prose
from PIL import Image

BLOCKS = [block for page in PAGES for block in blocks_to_run(page)]


def written_in(language):
    return [block for block in BLOCKS if block.language == language]


def each_page_with(language):
    """Gives a test all of a page's code in that language."""
    scripts = {}
    for block in written_in(language):
        scripts[block.page.name] = scripts.get(block.page.name, "") + block.code
    return pytest.mark.parametrize("script", scripts.values(), ids=scripts)


@pytest.fixture(autouse=True)
def as_a_reader(tmp_path, monkeypatch):
    """A folder with sample files and a build/, in which clpool is also on the path."""
    build = Path(os.environ["CLPOOL_COMMAND"]).resolve().parent
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join([str(build), os.environ["PATH"]]))
    monkeypatch.setenv("CLPOOL_TUNING_FILE", str(tmp_path / "tuning.txt"))
    monkeypatch.setenv("LOCAL_RANK", "0")
    Path("build").mkdir()
    for name in ("clpool", "clpool-bench", "libclpool.so", "libclpool.so.0"):
        Path("build", name).symlink_to(build / name)
    random = np.random.default_rng(0)
    photo = Image.fromarray(random.integers(256, size=(427, 640, 3), dtype=np.uint8))
    photo.save("photo.jpg")
    photo.save("photo.png")
    np.save("x.npy", random.random((2, 9, 9, 3), dtype=np.float32))


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_every_block_is_text_or_in_a_language_that_is_run():
    known = {"text", "sh", "console", "c", "python"}
    assert [str(block) for block in BLOCKS if block.language not in known] == []
    assert {block.language for block in BLOCKS} == known
    assert [page.name for page in PAGES if "```" in prose(page)] == []


@each_page_with("sh")
def test_shell_snippets_succeed(script):
    run("bash", "-euo", "pipefail", "-c", script)


@each_page_with("python")
def test_python_snippets_succeed(script):
    run(sys.executable, "-c", script)


@pytest.mark.parametrize("block", written_in("console"), ids=str)
def test_a_console_shows_what_is_printed(block):
    for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block.code, re.M):
        assert run("bash", "-c", command).stdout == shown


@pytest.mark.parametrize("block", written_in("c"), ids=str)
def test_c_snippets_compile_and_no_call_fails(block):
    source = f'#line {block.line} "{block.page}"\n{block.code}'
    if "int main(" not in source:
        page = settings.BY_PAGE.get(block.page.name, "")
        source = f"{settings.HEAD}{page}{{\n{source}}}{settings.TAIL}"
    flags = ["-std=c11", "-Wall", "-Wextra", "-Wno-unused", "-Werror", f"-I{ROOT}/include"]
    libraries = ["-Lbuild", "-Wl,-rpath,build", "-lclpool", "-lOpenCL"]
    run("cc", *flags, "-xc", "-", "-o", "snippet", *libraries, input=source)
    Path("last_error").touch()
    done = run("./snippet")
    assert Path("last_error").read_text() in (block.output or "")
    assert block.output in (None, done.stdout)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    assert page == PAGES[0] or f"](docs/{page.name})" in prose(PAGES[0])
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
