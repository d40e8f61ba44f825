"""Other tools, doing the jobs of jobs.py on the same files. A title is the tool's name."""

from dataclasses import replace

from benchmarks.jobs import JOBS, MESSAGE, PASSWORD, Job

BITS = f"import numpy as np; bits = np.unpackbits(np.frombuffer(b{MESSAGE!r}, np.uint8))"
BLIND = f"{BITS}; from blind_watermark import WaterMark"
RIVAGAN = f"""{BITS}; bits = bits[:32]
import cv2
from imwatermark import WatermarkDecoder, WatermarkEncoder
WatermarkEncoder.loadModel()"""


def peer(tool, rival, source, **more):
    name, sizes = f"{tool}-{rival}".lower(), JOBS[rival].sizes
    return Job(name, tool, source, sizes=sizes, slow=True, rival=rival, **more)


def stego_lsb():
    start, secret, carrier = (
        "stegolsb steglsb -n 1 -i {source} -o {out}",
        "large.bin",
        "lsb-peer.png",
    )
    yield peer("stego-lsb", "hide-png", "photo.png", command=f"{start} -h -s {secret}", out=carrier)
    yield peer(
        "stego-lsb", "reveal-png", carrier, command=f"{start} -r", out="found.bin", equals=secret
    )
    yield replace(
        JOBS["help"],
        name="stego-lsb-help",
        title="stego-lsb",
        command="stegolsb --help",
        rival="help",
    )


def steghide(name, secret):
    carrier, quietly = f"steghide-{name}.jpg", f"-p {PASSWORD} -q"
    embed = f"steghide embed -cf {{source}} -ef {secret} -sf {{out}} {quietly}"
    extract = f"steghide extract -sf {{source}} -xf {{out}} {quietly}"
    yield peer("steghide", f"hide-{name}", "photo.jpg", command=embed, out=carrier)
    yield peer(
        "steghide", f"reveal-{name}", carrier, command=extract, out="found.bin", equals=secret
    )


def watermark(tool, setup, write, read):
    """Neither tool corrects errors, so most bits right counts as read."""
    out = f"{tool}.jpg"
    yield peer(tool, "stamp", "photo.jpg", python=write, setup=setup, out=out)
    yield peer(tool, "read", out, python=f"assert (({read}) == bits).mean() > 0.75", setup=setup)


PEERS = [
    *stego_lsb(),
    *steghide("jpeg", "small.bin"),
    *steghide("note", "note.bin"),
    *watermark(
        "blind-watermark",
        BLIND,
        "marker = WaterMark(); marker.read_img('{source}')\n"
        "marker.read_wm(bits.astype(bool), mode='bit'); marker.embed('{out}')",
        "WaterMark().extract('{source}', wm_shape=len(bits), mode='bit') > 0.5",
    ),
    *watermark(
        "RivaGAN",
        RIVAGAN,
        "marker = WatermarkEncoder(); marker.set_watermark('bits', bits)\n"
        "cv2.imwrite('{out}', marker.encode(cv2.imread('{source}'), 'rivaGan'))",
        "WatermarkDecoder('bits', 32).decode(cv2.imread('{source}'), 'rivaGan')",
    ),
]
