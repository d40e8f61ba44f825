import base64
import math
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np

from underprint.evaluation import Plot, Results, Sheet
from underprint.evaluation.report import as_html

AWKWARD = '"><script>x</script> {{ 7*7 }} $\\frac$ _\x1b\udcff.png'


class Page(HTMLParser):
    def __init__(self, results):
        super().__init__()
        self.tags, self.text = [], []
        self.feed(as_html({"protocol": "p", "data": AWKWARD, "seed": 0}, "why", results).decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text.append(data)


def test_names_stay_text_and_the_page_needs_no_other_file():
    row = {"method": AWKWARD, "cover_psnr": 40.0}
    plots = [
        Plot(AWKWARD, AWKWARD, AWKWARD, {AWKWARD: [(x, 1.0)], "b": [(x, 2.0)]}, kind)
        for kind, x in (("line", 1), ("bar", AWKWARD))
    ]
    sheet = Sheet(AWKWARD, {AWKWARD: [(AWKWARD, np.zeros((8, 8, 3), np.uint8))]})
    page = Page(Results([row], [row], plots, [sheet], [AWKWARD]))

    assert not {"script", "link", "a"} & {tag for tag, _ in page.tags}
    assert page.text.count(AWKWARD.encode(errors="backslashreplace").decode()) == 8
    sources = [attributes["src"].split(";base64,") for tag, attributes in page.tags if tag == "img"]
    assert [kind for kind, _ in sources] == ["data:image/svg+xml"] * 2 + ["data:image/jpeg"]
    for _, svg in sources[:2]:
        assert ElementTree.fromstring(base64.b64decode(svg)).tag.endswith("svg")


def test_figures_are_shown_in_their_own_forms():
    rows = [{"name": "a", "psnr": math.inf}, {"name": "b", "psnr": 40.0, "bit_accuracy": 0.975}]
    assert {"PSNR", "∞", "40.00", "97.5%", "–"} <= set(Page(Results([], rows)).text)
