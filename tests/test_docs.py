"""Runs the docs: each page's `sh` and `python` blocks, in order, after writing the blocks that have a title."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pages import blocks
from support import ROOT, needs

PAGES = sorted(path.name for path in (ROOT / "docs").glob("*.md"))
MARKS = {"protocol.md": [needs("grpcurl"), needs("jq")]}
ON_TEST_HOSTS = "clusters.md"


def script_of(page):
    """One shell script for the page. Python blocks that follow one another share their variables."""
    parts, python = [], ""
    for block in blocks(f"docs/{page}"):
        if block.language == "python" and not block.title:
            python += block.text
        elif block.title or block.language == "sh":
            parts += [f"python -c {shlex.quote(python)}"] * bool(python)
            parts.append(f"printf %s {shlex.quote(block.text)} > {block.title}" if block.title else block.text)
            python = ""
    return "\n".join(parts + [f"python -c {shlex.quote(python)}"] * bool(python))


@pytest.mark.parametrize(
    "page",
    [pytest.param(page, marks=MARKS.get(page, ())) for page in PAGES if page != ON_TEST_HOSTS and script_of(page)],
)
def test_the_pages_commands_work(page):
    shutil.copytree(ROOT / "examples", "examples", ignore=shutil.ignore_patterns("node_modules"))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    script = f"trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n{script_of(page)}"
    finished = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script], env=environment, capture_output=True, text=True
    )
    assert finished.returncode == 0 and "Error:" not in finished.stderr, finished.stderr


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{page}" for page in PAGES)])
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", (ROOT / page).read_text()):
        assert (ROOT / page).parent.joinpath(target).exists(), target
