"""stamp --ledger and read --ledger."""

import hashlib
import json
import pickle
from pathlib import Path

import pytest
from pdf_files import Pdf
from PIL import Image

import underprint as up
from underprint.api.master import StampOptions
from underprint.cli import deliveries
from underprint.cli.batch import Batch
from underprint.ledger.copies import Recipient, open_copier

ONE = ["stamp", "photos/a.png", "--ledger", "sales.db", "--to", "Ana", "-o", "ana.png"]


@pytest.fixture(autouse=True)
def photos(command, coffee, cat, searches):
    Path("photos/2027").mkdir(parents=True)
    Image.fromarray(coffee[80:280, 200:400]).save("photos/a.png")
    Image.fromarray(cat[:200, 100:300]).save("photos/2027/a.png")


def records():
    return list(up.Ledger("sales.db"))


def test_each_recipient_gets_the_tree_and_a_rerun_does_what_is_missing(command, searches):
    job = "stamp photos --recursive --ledger sales.db --to Ana --to ../Ana -o photos/out --json"
    status, out, _ = command(*job.split())
    copies = [copy for line in out.splitlines() for copy in json.loads(line)["copies"]]
    outputs = [Path(copy["output"]) for copy in copies]
    assert status == 0 and len(searches) == 2
    assert outputs[::2] == [Path("photos/out/Ana/a.png"), Path("photos/out/Ana/2027/a.png")]
    assert sorted(outputs) == sorted(Path("photos/out").rglob("*.png"))
    hashes = {hashlib.sha256(path.read_bytes()).hexdigest() for path in outputs}
    assert {record.output_sha256 for record in records()} == hashes
    assert len({record.id for record in records()}) == 4

    outputs[3].unlink()
    again = [json.loads(line)["copies"] for line in command(*job.split()).out.splitlines()]
    assert [copy["is_new"] for each in again for copy in each] == [False, False, False, True]
    assert len(records()) == 4
    ledger = Path("sales.db").read_bytes()
    assert command("read", outputs[3], "--ledger", "sales.db").out.startswith(
        f"{copies[3]['id']}: ../Ana ({Path('photos/2027/a.png').absolute()}, 20"
    )
    assert Path("sales.db").read_bytes() == ledger


def test_the_record_comes_before_the_output_and_is_used_again(command, monkeypatch):
    def killed(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(deliveries, "write_whole", killed)
        command(*ONE)
    (record,) = records()
    assert not Path("ana.png").exists()
    assert command(*ONE).status == 0
    assert records() == [record] and up.read("ana.png").message == record.id


def test_a_stale_output_is_named_and_replaced_only_by_force(command, monkeypatch):
    command(*ONE)
    sent = Path("ana.png").read_bytes()
    other = [word.replace("Ana", "Bo") for word in ONE]
    assert "ana.png is the copy for Ana" in command(*other).err
    assert "with other options" in command(*ONE, "--metadata", "none").err
    assert "no copy in this ledger" in command(*ONE, "--ledger", "other.db").err
    assert "is the input" in command(*ONE, "-o", "photos/a.png", "--force").err
    assert "already there" in command(*ONE, "--force").out
    Path("photos/2027/a.png").replace("photos/a.png")
    status, _, err = command(*ONE)
    assert status == 2 and "another version of this input" in err
    assert Path("ana.png").read_bytes() == sent

    assert command(*ONE, "--force").status == 0
    old, new = records()
    assert (up.read(sent).message, up.read("ana.png").message) == (old.id, new.id)
    Path("sent.png").write_bytes(sent)
    status, out, _ = command("read", "sent.png", "--ledger", "other.db")
    assert (status, out) == (0, f"not in this ledger: {up.read(sent).text or old.id.hex()}\n")


def test_one_recipient_s_failure_spares_the_others(command):
    Path("out/Ana/a.png").mkdir(parents=True)
    status, out, err = command(*ONE, "--to", "Bo", "-o", "out")
    assert status == 2 and "out/Ana/a.png is a folder" in err
    assert out.startswith("out/Bo/a.png: to Bo, for screen")


def test_each_picture_of_a_pdf_has_its_own_record(command, coffee, cat, searches):
    pdf, place = Pdf(), "200 0 0 200 100 400"
    pdf.page((pdf.image(cat[:40, :40]), place)).page((pdf.image(cat[:200, 100:300]), place))
    Path("a.pdf").write_bytes(pdf.page((pdf.image(coffee[80:280, 200:400]), place)).encode())
    job = ["stamp", "a.pdf", "--ledger", "sales.db", "--to", "Ana", "--to", "Bo", "-o", "out"]
    assert command(*job).out.count("2 of 3 pictures stamped") == 2 and len(searches) == 2
    assert [(r.label, r.page) for r in records()] == [("Ana", 2), ("Ana", 3), ("Bo", 2), ("Bo", 3)]
    found = json.loads(command("read", "out/Bo/a.pdf", "--ledger", "sales.db", "--json").out)
    assert [(s["label"], s["page"], s["record"]["page"]) for s in found["stamps"]] == [
        ("Bo", 2, 2),
        ("Bo", 3, 3),
    ]
    assert up.pictures.psnr(records()[2].reference().colour, cat[:200, 100:300]) > 35
    assert command(*job).out.count("already there") == 2


def test_a_worker_needs_no_ledger():
    options, recipient = pickle.loads(pickle.dumps((StampOptions(), Recipient("Ana", b"seed"))))
    copy = open_copier(Path("photos/a.png"), "a.png", options, "png", None).copy(recipient)
    copy = pickle.loads(pickle.dumps(copy))
    assert up.read(copy.data).message == copy.entries[0].record.id


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("stamp photos --ledger sales.db -o out", "--ledger and --to together"),
        ("stamp photos --to Ana --text a -o out", "--ledger and --to together"),
        ("stamp photos --ledger sales.db --to Ana --text a -o out", "exactly one of"),
        ("stamp photos --ledger sales.db --to Ana --strength 9 -o out", "strength"),
        ("stamp photos --ledger photos/a.png --to Ana -o out", "is not a ledger"),
        ("stamp photos --ledger sales.db --to Ana --recursive -o photos", "the folder photos"),
        ("read photos/a.png --ledger sales.db", "does not exist"),
        ("ledger sales.db", "does not exist"),
    ],
)
def test_a_refused_command_makes_nothing(command, line, words):
    status, _, err = command(*line.split())
    assert status == 2 and words in err
    assert list(Path().iterdir()) == [Path("photos")]


def test_a_tree_is_mirrored_without_a_ledger_and_inputs_keep_their_names(command):
    Path("photos/2027/up").symlink_to("..")
    Path("more").mkdir()
    Path("more/b.png").touch()
    batch = Batch.of_trees([Path("photos"), Path("more")], "out")
    outputs = batch.outputs("out", lambda _: ".png").values()
    assert [*map(str, outputs)] == ["out/photos/a.png", "out/photos/2027/a.png", "out/more/b.png"]
    Path("photos/photos").mkdir()
    Path("photos/2027/a.png").replace("photos/photos/a.png")
    outputs = Batch.of_trees([Path("photos")], ".").outputs(".", lambda _: ".png")
    assert outputs[Path("photos/photos/a.png")] == Path("photos/a-2.png")
    Path("photos/a.png").unlink()
    assert command("stamp", "photos", "--recursive", "--text", "tree", "-o", "out").status == 0
    assert up.read("out/photos/a.png").text == "tree"
