"""What old pictures need in order to read must never change: docs/compatibility.md."""

import hashlib
from pathlib import Path

from underprint.models import SHIPPED

TESTS = Path(__file__).parent
READERS = ("reveal.onnx", "demodulator.onnx", "decoder.onnx")


def test_reader_weights_and_frozen_examples_are_all_listed_and_unchanged():
    # By hash and not by path, since a replaced model moves to a numbered folder.
    lines = [
        line for path in TESTS.glob("format-*.sha256") for line in path.read_text().splitlines()
    ]
    listed = dict(line.split() for line in lines)
    files = [*TESTS.glob("*/frozen/*"), *(p for name in READERS for p in SHIPPED.glob(f"*/{name}"))]
    present = {hashlib.sha256(path.read_bytes()).hexdigest(): str(path) for path in files}

    assert [name for digest, name in listed.items() if digest not in present] == []
    assert [name for digest, name in present.items() if digest not in listed] == []
