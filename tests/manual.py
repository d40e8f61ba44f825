"""The README and the pages of docs/, as code blocks, code spans, links and anchors."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
SOURCE = ROOT / "src" / "underprint"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIAL = ROOT / "docs" / "adding-a-method.md"  # its blocks are edits to the source


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    code: str
    lead: str
    """The paragraph before it."""

    def __str__(self):
        return f"{self.page.name}:{self.line}"

    @property
    def commands(self):
        """A shell block's commands, each on one line."""
        lines = re.sub(r"\\\n|(?<=\|)\n", " ", self.code).splitlines()
        return [line for line in lines if line.strip() and not line.startswith("#")]


@cache
def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def _inline(page):
    return [child for token in _tokens(page) for child in token.children or ()]


def blocks(page):
    lead = ""
    for token in _tokens(page):
        if token.type == "inline":
            lead = token.content
        elif token.type == "fence":
            yield Block(page, token.map[0] + 1, token.info, token.content, lead)


def spans(page):
    return [token.content for token in _inline(page) if token.type == "code_inline"]


def links(page):
    """Where its links and pictures point."""
    targets = (token.attrs.get("href") or token.attrs.get("src") for token in _inline(page))
    return [target for target in targets if target]


def anchors(page):
    """Its headings, as GitHub names them."""
    tokens = _tokens(page)
    headings = (tokens[i + 1] for i, token in enumerate(tokens) if token.type == "heading_open")
    texts = ("".join(child.content for child in heading.children) for heading in headings)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in texts}
