"""Reads the fenced blocks of the docs."""

import re
from typing import NamedTuple

from support import ROOT


class Block(NamedTuple):
    language: str
    title: str | None
    text: str


def blocks(page):
    fences = re.findall(r"^```(\w*)(?: title=\"(.+)\")?\n((?s:.*?))^```$", (ROOT / page).read_text(), re.MULTILINE)
    return [Block(language, title or None, text) for language, title, text in fences]
