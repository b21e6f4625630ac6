"""Every link between the manual's pages leads to a file, and to a heading in it."""

import re

import pytest

from tests.manual.pages import PAGES, ROOT


def prose(path):
    return re.sub(r"^ *```.*?^ *```", "", path.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(path):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links(path):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(path)))
    return [target for target in targets if not re.match(r"[a-z]+:", target)]


def resolves(path, link):
    file, _, anchor = link.partition("#")
    target = path.parent / file if file else path
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_each_link_resolves(path):
    assert [link for link in relative_links(path) if not resolves(path, link)] == []


def test_the_readme_links_every_page():
    linked = {link.partition("#")[0] for link in relative_links(ROOT / "README.md")}
    assert {str(path.relative_to(ROOT)) for path in ROOT.glob("docs/**/*.md")} - linked == set()
