"""Content Credentials, as c2pa-python judges them."""

import hashlib
import io
import json
import pickle
import socket
from base64 import b64decode
from pathlib import Path

import c2pa
import numpy as np
import pytest
from certificates import issue
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from pdf_files import Pdf
from PIL import Image

import underprint as up
from underprint.pictures import Saved, load
from underprint.provenance.signing import Claim

OFFLINE = {"verify": {"remote_manifest_fetch": False}}
CHAIN, KEY = issue()
SIGNED = ("--credentials", "chain.pem", "--credentials-key", "key.pem")


@pytest.fixture(scope="module")
def credentials():
    return up.Credentials(CHAIN, KEY)


@pytest.fixture(scope="module")
def tiny(cat):
    return load(load(cat[:48, :64]).encode("jpeg"))


def validated(data):
    """The library's report on a file, which has no fault but a signer whom it does not know."""
    with c2pa.Reader(None, io.BytesIO(data), context=c2pa.Context.from_dict(OFFLINE)) as reader:
        report = json.loads(reader.json())
    assert report["validation_state"] == "Valid"
    assert {fault["code"] for fault in report["validation_status"]} == {
        "signingCredential.untrusted"
    }
    return report


def signed(credentials, source, format="jpeg", value=b"\xff\0 an id", policy="keep"):
    claim = Claim(credentials, source, "modem", value, policy)
    return claim.signed(Saved(up.Picture(source.colour).encode(format), (), {}), format)


def with_history(picture, *assertions, remote=None):
    """As a camera or an editor signs a file, with a thumbnail."""
    definition = {"assertions": [{"label": label, "data": data} for label, data in assertions]}
    builder, file = c2pa.Builder(definition, context=c2pa.Context.from_dict(OFFLINE)), io.BytesIO()
    builder.set_intent(c2pa.C2paBuilderIntent.CREATE, c2pa.C2paDigitalSourceType.DIGITAL_CAPTURE)
    if remote:
        builder.set_remote_url(remote), builder.set_no_embed()
    signer = c2pa.Signer.from_info(c2pa.C2paSignerInfo(b"es256", CHAIN, KEY, None))
    builder.sign(signer, "image/jpeg", io.BytesIO(picture.source), file)
    return load(file.getvalue())


@pytest.mark.parametrize("format", ["jpeg", "png", "webp", "tiff", "avif", "heic"])
def test_every_format_validates_with_its_parent_action_and_binding(credentials, tiny, format):
    saved = signed(credentials, tiny, format)
    report = validated(saved.data)
    manifest = report["manifests"][report["active_manifest"]]
    assertions = {each["label"]: each["data"] for each in manifest["assertions"]}
    actions = [each["action"] for each in assertions["c2pa.actions.v2"]["actions"]]
    assert actions == ["c2pa.opened", "c2pa.watermarked.bound"]
    assert [each["relationship"] for each in manifest["ingredients"]] == ["parentOf"]
    assert assertions["c2pa.soft-binding"]["alg"] == "underprint.modem"
    assert b"evalue\x48\xff\0 an id" in saved.manifest  # CBOR's byte string of 8
    assert b"thumbnail" not in saved.manifest


@pytest.mark.parametrize(
    "key",
    [
        lambda: rsa.generate_private_key(65537, 2048),
        lambda: ec.generate_private_key(ec.SECP521R1()),
        ed25519.Ed25519PrivateKey.generate,
    ],
)
def test_each_kind_of_key_signs_a_long_value(key, tiny):
    chain, pem = (b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n") for text in issue(key()))
    saved = signed(pickle.loads(pickle.dumps(up.Credentials(chain, pem))), tiny, value=bytes(128))
    assert validated(saved.data) and b"evalue\x58\x80" + bytes(128) in saved.manifest


def test_the_source_s_history_stays_without_its_previews_and_position(credentials, tiny):
    place = "stds.exif", {"exif:GPSLatitude": "39,21.102N"}
    story = "org.example.story", {"words": "word " * 14_000}  # which fills several JPEG segments
    source = with_history(tiny, place, story)
    assert source.source.count(b"\xff\xd8\xff") == 2
    kept = signed(credentials, source)
    assert len(validated(kept.data)["manifests"]) == 2 and b"org.example.story" in kept.data
    assert kept.data.count(b"JFIF") == 1 and b"39,21.102N" not in kept.data
    assert kept.notes[-1].endswith("were kept, without GPS position, previews")
    everything = signed(credentials, source, policy="all").data
    assert everything.count(b"JFIF") == 1 and b"39,21.102N" in everything
    assert len(validated(signed(credentials, source, policy="none").data)["manifests"]) == 1


def test_a_history_that_cannot_be_redacted_is_left_out(credentials, tiny):
    action = {"action": "c2pa.edited", "parameters": {"org.example.GPSLatitude": "39,21.102N"}}
    saved = signed(credentials, with_history(tiny, ("c2pa.actions", {"actions": [action]})))
    assert len(validated(saved.data)["manifests"]) == 1 and b"39,21.102N" not in saved.data


def test_a_source_s_remote_manifest_is_not_fetched(credentials, tiny):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        source = with_history(tiny, remote=f"http://127.0.0.1:{listener.getsockname()[1]}/a.c2pa")
        assert validated(signed(credentials, source).data)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_keyed_message_stays_out_of_the_manifest(credentials, cat, searches):
    stamped = up.stamp(cat[:200, 100:300], "for Ana", key="k", credentials=credentials)
    data = stamped.encode("png")
    assert validated(data) and b"for Ana" not in data
    with pytest.raises(up.InputError, match="BMP file cannot be given"):
        stamped.encode("bmp")


def test_the_ledger_gives_a_stripped_copy_its_manifest_back(command, cat, searches):
    Path("chain.pem").write_bytes(CHAIN), Path("key.pem").write_bytes(KEY)
    Image.fromarray(cat[:200, 100:300]).save("a.png")
    Path("a.pdf").write_bytes(Pdf().page().encode())
    job = ["--ledger", "sales.db", "--to", "Ana", "-o", "out"]
    status, _, err = command("stamp", "a.png", "a.pdf", *job, *SIGNED)
    assert status == 2 and "a PDF cannot be given Content Credentials" in err
    data, (record,) = Path("out/a.png").read_bytes(), up.Ledger("sales.db")
    assert validated(data) and record.output_sha256 == hashlib.sha256(data).hexdigest()
    assert b"Ana" not in record.manifest() and b"evalue\x48" + record.id in record.manifest()

    Image.fromarray(np.asarray(Image.open("out/a.png"))).save("stripped.jpg", quality=90)
    read = "read stripped.jpg --ledger sales.db --manifest a.c2pa --json"
    manifest = b64decode(json.loads(command(*read.split()).out)["manifest"])
    assert manifest == Path("a.c2pa").read_bytes() and manifest in data


@pytest.mark.parametrize(
    ("chain", "key", "words"),
    [
        (CHAIN, issue()[1], "not that of the first certificate"),
        (KEY, KEY, "certificate is not in PEM"),
        (CHAIN, CHAIN, "key is not in PEM"),
        ("none.pem", KEY, "cannot read the certificate none.pem"),
        (*issue(days_left=-1), "valid only from"),
        (*issue(rsa.generate_private_key(65537, 1024)), "does not take this certificate"),
    ],
    ids=range(6),
)
def test_what_could_not_sign_is_refused_at_once(chain, key, words):
    with pytest.raises(up.InputError, match=words):
        up.Credentials(chain, key)
