"""What the manual's prose names exists: pages, headings, files, commands and options."""

import re
from operator import attrgetter
from urllib.parse import urlsplit

import click
import pytest
from manual import PAGES, ROOT, SOURCE, TUTORIAL, anchors, links, spans

from underprint.cli.group import underprint

name_of = attrgetter("name")


@pytest.fixture(scope="module")
def options():
    """Each command's options."""
    context = click.Context(underprint)
    commands = {
        name: underprint.get_command(context, name) for name in underprint.list_commands(context)
    }
    return {
        name: {option for parameter in command.get_params(context) for option in parameter.opts}
        for name, command in commands.items()
    }


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name_of)
def test_links_lead_somewhere(page):
    broken = []
    for link in map(urlsplit, links(page)):
        target = page.parent / link.path if link.path else page
        found = target.exists() and (not link.fragment or link.fragment in anchors(target))
        if not (found or link.scheme):
            broken.append(link.geturl())
    assert broken == []


def test_the_readme_lists_every_page():
    listed = {ROOT / urlsplit(link).path for link in links(PAGES[0])}
    assert [page.name for page in PAGES[1:] if page not in listed] == []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_commands_and_options_in_prose_exist(page, options):
    anywhere = set().union(*options.values(), ["--version"])
    scripts = "".join(path.read_text("utf-8") for path in ROOT.glob("benchmarks/*.py"))
    anywhere |= set(re.findall(r'"(--[a-z-]+)"', scripts))
    unknown = []
    for span in spans(page):
        name, *_ = span.removeprefix("underprint ").split()
        if name in options or name.startswith("--"):
            named = re.findall(r"(?<!\S)--[a-z][a-z-]*", span)
            unknown += [option for option in named if option not in options.get(name, anywhere)]
    assert unknown == []


@pytest.mark.parametrize("page", [page for page in PAGES if page != TUTORIAL], ids=name_of)
def test_files_in_prose_exist(page):
    is_path = re.compile(r"(?!out/|runs/|results/)[\w.-]+/[\w./-]*(\.py|\.json|/)").fullmatch
    paths = filter(is_path, spans(page))
    assert [
        path for path in paths if not (ROOT / path).exists() and not (SOURCE / path).exists()
    ] == []
