import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image

import underprint as up
from underprint.detection.simulations import lsb_sequential


def test_a_verdict_says_what_was_examined_and_is_conclusive_only_about_that(cat, saved):
    file = saved(cat, "JPEG", quality=90)
    verdict = up.detect(file)
    assert (verdict.suspicious, verdict.conclusive, verdict.unexamined) == (False, True, ())
    assert {"the file's structure", "the JPEG's compressed data"} <= set(verdict.examined)
    small = saved(cat[:128, :128], "JPEG")
    verdict = up.detect(saved(cat[:128, :128], "WEBP"))
    assert not verdict.conclusive and "the WebP's compressed data" in verdict.unexamined
    verdict = up.detect(Image.open(io.BytesIO(small)))
    assert not verdict.conclusive and "the JPEG's compressed data" in verdict.unexamined


def test_our_own_secrets_are_found_unless_a_password_conceals_them(cat):
    cover = cat[:128, :128]
    for options in ({}, {"format": "jpeg"}):
        carrier = up.hide(cover, data="Meet at noon", password=None, **options)
        verdict = up.detect(carrier.encode(options.get("format", "png")))
        assert (verdict.findings[0].kind, verdict.score) == ("underprint_secret", 1)
        assert verdict.findings[0].text == "Meet at noon"
    sturdy = up.hide(cat[:200, :200], data="noon", password="pw", survive_jpeg=80)
    finding = up.detect(sturdy.encode("jpeg")).findings[0]
    assert finding.certain and finding.content is None and "survives JPEG" in finding.description
    finding = up.detect(up.hide(cover, image=cover, password=None, method="lsb")).findings[0]
    assert finding.content.startswith(b"\x89PNG") and "lsb" in finding.description


def test_a_stamp_is_found_and_read_if_it_has_no_key(cat):
    finding = up.detect(up.stamp(cat, "order 12").encode("jpeg")).findings[0]
    assert (finding.kind, finding.text) == ("stamp", "order 12")


def test_threads_get_the_same_verdict(cat):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(up.detect, [cat[:100, :160]] * 2)
    assert first == second


def test_the_command_gives_each_picture_a_verdict_and_its_drawings(command, cat, rng):
    Path("in").mkdir()
    Image.fromarray(lsb_sequential(cat, 0.25, rng)).save("in/b.png")
    Image.fromarray(cat[:1, :1]).save("in/c.png")
    run = command("detect", "in", "--json", "--heatmap", "maps", "--planes", "maps")
    rows = [json.loads(line) for line in run.out.splitlines()]
    assert run.status == 0
    assert [(row["suspicious"], row["conclusive"]) for row in rows] == [
        (True, True),
        (False, False),
    ]
    assert rows[0]["findings"][0]["kind"] == "lsb_replacement" and rows[1]["unexamined"]
    assert Image.open(rows[0]["heatmap"]).size == (451, 300)
    assert Image.open(rows[0]["planes"]).width > 4 * 451

    assert command("detect", "in/b.png", "--planes", "in/b.png", "--force").status == 2
    assert command("detect", "in/b.png", "--planes", "a.png", "--heatmap", "a.png").status == 2
    run = command("detect", "in/b.png", "missing.png")
    assert run.status == 2 and "Suspicious" in run.out and "sample_pairs" in run.out


def test_extraction_follows_reveal_s_rules_for_names(command, cat):
    carrier = up.hide(cat[:64, :64], data=b"\0plans", name="../.profile", password=None)
    Path("a.png").write_bytes(carrier.encode("png") + "Meet at\u202e noon".encode())
    run = command("detect", "a.png", "--extract", "found")
    written = {path.name: path.read_bytes() for path in Path("found").iterdir()}
    assert written == {"_.profile": b"\0plans", "appended-data.txt": "Meet at\u202e noon".encode()}
    assert "Examined: the file's structure" in run.out and "\u202e" not in run.out
    assert command("detect", "a.png", "--extract", "found").status == 2

    up.hide(cat[:64, :64], data=b"x", name="b.png", password=None).save("b.png")
    run = command("detect", "b.png", "--extract", ".", "--force")
    assert run.status == 2 and "is the input" in run.err


def test_detect_needs_neither_torch_nor_a_compiler(cat, tmp_path):
    Image.fromarray(cat[:128, :128]).save(path := tmp_path / "cat.jpg")
    up.detect(path)  # the first use ever compiles the inner loops, and keeps them
    script = "import sys, underprint as up; up.detect(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert "onnxruntime" in loaded and not {"torch", "numba"} & set(loaded)
