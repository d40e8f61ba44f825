"""Print the Markdown tables of a run's results, or write them into a page."""

import argparse
import json
import re
from pathlib import Path

from benchmarks.jobs import JOBS, MAIN, MEDIUM, OTHERS, SIZES, SMALL
from benchmarks.peers import PEERS
from benchmarks.plan import COMPILED, TABS, Cell, usual_interface

MISSING = "–"


def number(value: float | None) -> str:
    """To two figures, or as a whole number."""
    if value is None:
        return MISSING
    return f"{value:,.0f}" if value >= 9.95 else f"{value:#.2g}"


def markdown(heads: list[str], rows: list[list[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join(f"| {' | '.join(cell.replace('|', '/') for cell in line)} |" for line in lines)


class Tables:
    def __init__(self, results: dict) -> None:
        self._results = results

    def all(self) -> dict[str, str]:
        return {
            "machine": f"Measured on {self._results['machine']}.",
            "peers": self.peers(),
            **{way: self.matrix(way) for way in ("command", "python", "page")},
            "browser": self.browser(),
            "crowd": self.crowd(),
            "start": self.start(),
            "others": self.others(),
        }

    def figures(self, job, size, interface) -> dict:
        return self._results["cells"].get(str(Cell(job, size, interface)), {})

    def shown(self, job, size, interface, *keys) -> list[str]:
        figures = self.figures(job, size, interface)
        if "failure" in figures:
            return [figures["failure"], *[""] * (len(keys) - 1)]
        return [number(figures.get(key)) for key in keys]

    def matrix(self, interface: str) -> str:
        labels = {"cold": "cold", "warm": "warm", "megabytes": "MB"}
        columns = {}
        for size in SIZES:
            measured = set().union(*(self.figures(job, size, interface) for job in MAIN))
            columns[size] = [key for key in labels if key in measured] or ["megabytes"]
        heads = [f"{size} MP, {labels[key]}" for size in SIZES for key in columns[size]]
        rows = [
            [
                job.title,
                *(
                    text
                    for size in SIZES
                    for text in self.shown(job, size, interface, *columns[size])
                ),
            ]
            for job in MAIN
        ]
        return markdown(["Job", *heads], rows)

    def peers(self) -> str:
        rows = []
        for peer in PEERS:
            ours, way = JOBS[peer.rival], usual_interface(peer)
            clock = "cold" if way == "command" else "warm"
            for size in peer.sizes:
                mine, theirs = (self.figures(job, size, way) for job in (ours, peer))
                if not theirs or theirs.get("failure") == "not run":
                    continue
                both = clock in mine and clock in theirs
                ratio = f"{number(theirs[clock] / mine[clock])}×" if both else ""
                (a, a_mb), (b, b_mb) = (
                    self.shown(job, size, way, clock, "megabytes") for job in (ours, peer)
                )
                megapixels = "" if ours.name == "help" else str(size)
                rows.append([ours.title, megapixels, peer.title, a, b, ratio, a_mb, b_mb])
        heads = ["Job", "MP", "Peer", "Ours, s", "Peer, s", "Ratio", "Ours, MB", "Peer, MB"]
        return markdown(heads, rows)

    def browser(self) -> str:
        rows = []
        for job in TABS:
            parts = (("python", "warm"), ("page", "server"), ("browser", "browser"))
            times = python, server, browser = [
                self.figures(job, MEDIUM, way).get(key) for way, key in parts
            ]
            added = MISSING if None in times else f"{(server + browser) / python - 1:+.0%}"
            rows.append([job.title, *map(number, times), added.replace("-", "−")])
        return markdown(["Job at 12 MP", "Python call", "Server", "Browser", "Added"], rows)

    def crowd(self) -> str:
        figures = self.figures(JOBS["stamp"], MEDIUM, "crowd")
        counts = [str(figures.get(key, MISSING)) for key in ("answered", "busy")]
        costs = self.shown(JOBS["stamp"], MEDIUM, "crowd", "warm", "megabytes")
        return markdown(["Right", "Told “busy”", "Seconds", "Server's MB"], [counts + costs])

    def start(self) -> str:
        heads = ["Job at 0.3 MP", "First run", "Later", "Read-only, first run", "Read-only, later"]
        ways = ("first-run", "read-only")
        rows = [
            [
                job.title,
                *(text for way in ways for text in self.shown(job, SMALL, way, "cold", "warm")),
            ]
            for job in COMPILED
        ]
        return markdown(heads, rows)

    def others(self) -> str:
        rows = []
        for job in OTHERS:
            for size in job.sizes:
                note = self.figures(job, size, "python").get("note")
                title = (
                    job.title
                    + (f", {size} MP" if size != SMALL else "")
                    + (f": {note}" if note else "")
                )
                rows.append([title, *self.shown(job, size, "python", "cold", "warm", "megabytes")])
        return markdown(["Job", "Cold", "Warm", "MB"], rows)


def publish(results: dict, page: Path | None) -> None:
    """In the page, each table replaces what stands between <!-- NAME --> and <!-- end -->."""
    tables = Tables(results).all()
    if page is None:
        return print(*(f"## {name}\n\n{table}" for name, table in tables.items()), sep="\n\n")
    text, count = re.subn(
        r"<!-- (\w+) -->\n.*?<!-- end -->",
        lambda found: f"<!-- {found[1]} -->\n\n{tables[found[1]]}\n\n<!-- end -->",
        page.read_text("utf-8"),
        flags=re.DOTALL,
    )
    if count != len(tables):
        raise SystemExit(f"{page} needs one place for each of: {', '.join(tables)}")
    page.write_text(text, "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.tables", description=__doc__)
    parser.add_argument("results", type=Path, help="the JSON file of a run")
    parser.add_argument("--page", type=Path, metavar="FILE", help="write the tables into this page")
    options = parser.parse_args()
    publish(json.loads(options.results.read_bytes()), options.page)
