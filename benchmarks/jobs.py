"""What is timed. A job runs in a folder of inputs.py's files, and goes from file to file."""

from dataclasses import dataclass
from pathlib import Path

import underprint

PACKAGE = Path(underprint.__file__).parent
SMALL, MEDIUM, LARGE = SIZES = (0.3, 12, 120)  # megapixels
PASSWORD, MESSAGE = "benchmark", "https://example.org/photos/12345"  # 32 bytes
OURS = f"import underprint as up; password, message = {PASSWORD!r}, {MESSAGE!r}"


@dataclass(frozen=True)
class Job:
    name: str
    title: str
    source: str
    """The picture that it opens. In the three forms below, that is {source}."""
    python: str = ""
    """A statement. What it leaves in `note` is shown beside its time."""
    command: str = ""
    page: str = ""
    """The endpoint and its fields; a value that starts with @ is a file."""
    out: str = ""
    equals: str = ""
    """The file that `out` must equal."""
    needs: tuple[str, ...] = ()
    """Any other pictures that it opens."""
    finds: bool = True
    setup: str = OURS
    sizes: tuple[float, ...] = SIZES
    slow: bool = False
    """Whether a second call on a large picture would take too long."""
    rival: str = ""
    """For a peer's job, the name of our own that it is set beside."""

    def spell(self, form: str) -> str:
        return form.format(source=self.source, out=self.out)


def hiding(name, title, cover, secret, carrier, python="", command="", page="", **more):
    """Hiding a file, and revealing it."""
    yield Job(
        f"hide-{name}",
        f"Hide {title}",
        cover,
        f"up.hide('{{source}}', data=Path('{secret}').read_bytes(), password=password{python})"
        ".save('{out}')",
        f"hide {{source}} --file {secret} -o {{out}} {command}",
        f"hide file=@{secret} password={PASSWORD} {page}",
        carrier,
        **more,
    )
    yield Job(
        f"reveal-{name}",
        f"Reveal {title}",
        carrier,
        "Path('{out}').write_bytes(up.reveal('{source}', password=password).data)",
        "reveal {source} -o {out}",
        f"reveal password={PASSWORD}",
        "found.bin",
        secret,
        **more,
    )


def picture_hiding(method, style="", **more):
    """Hiding a picture of the cover's size, and revealing it."""
    yield Job(
        f"hide-{method}",
        f"Hide a picture by `{method}`",
        "photo.jpg",
        f"up.hide('{{source}}', image='other.jpg', password=None, method='{method}'{style})"
        ".save('{out}')",
        f"hide {{source}} --image other.jpg --no-password --method {method} -o {{out}}",
        f"hide image=@other.jpg no_password=true method={method}",
        f"{method}.png",
        needs=("other.jpg",),
        **more,
    )
    yield Job(
        f"reveal-{method}",
        f"Reveal a picture by `{method}`",
        f"{method}.png",
        f"up.reveal('{{source}}', password=None, method='{method}').picture.save('{{out}}')",
        f"reveal {{source}} --no-password --method {method} -o {{out}}",
        f"reveal method={method}",
        "found.png",
        **more,
    )


def reading(name, title, source, method=None, **more):
    call = f"up.read('{{source}}', method={method!r})"
    finds = more.get("finds", True)
    python = (
        f"assert {call}.text in message" if finds else f"with suppress(up.NothingFound): {call}"
    )
    return Job(name, title, source, python, "read {source}", "read", **more)


def docsafe(method):
    out, small = f"{method}.png", {"sizes": (SMALL,)}
    python = f"up.stamp('{{source}}', message[:8], method='{method}').save('{{out}}')"
    yield Job(f"stamp-{method}", f"Stamp by `{method}`", "photo.jpg", python, out=out, **small)
    yield reading(f"read-{method}", f"Read by `{method}`", out, method, **small)


def pdf(name, title):
    python = "note = '%d read' % len(up.read_all('{source}'))"
    return Job(f"pdf-{name}", title, f"{name}.pdf", python, sizes=(SMALL,))


def camera(name, title, test):
    python = f"assert scanner.add('{{source}}') {test}"
    setup = f"{OURS}; scanner = up.Scanner()"
    return Job(name, title, f"{name}.jpg", python, setup=setup, sizes=(SMALL,))


IN_JPEG = (", format='jpeg'", "", "format=jpeg")
STURDY = (", format='jpeg', survive_jpeg=75", "--survive-jpeg 75", "format=jpeg survive_jpeg=75")
PAINTED = ", style='painting.jpg'"

# Through every interface.
MAIN = [
    *hiding("png", "a file in a PNG", "photo.png", "large.bin", "carrier.png"),
    *hiding("jpeg", "a file in a JPEG", "photo.jpg", "small.bin", "carrier.jpg", *IN_JPEG),
    *hiding(
        "survive", "a file that survives JPEG 75", "photo.jpg", "small.bin", "sturdy.jpg", *STURDY
    ),
    Job(
        "capacity",
        "Capacity",
        "photo.jpg",
        "up.capacity('{source}')",
        "capacity {source}",
        "capacity",
    ),
    Job(
        "stamp",
        "Stamp a JPEG",
        "photo.jpg",
        "up.stamp('{source}', message).save('{out}')",
        f"stamp {{source}} --text {MESSAGE} -o {{out}}",
        f"stamp message={MESSAGE}",
        "stamped.jpg",
    ),
    reading("read", "Read a stamped JPEG", "stamped.jpg"),
    reading("read-print", "Read a photo of a printed page", "page.jpg"),
    reading("give-up", "Give up on a page with no stamp", "clean-page.jpg", finds=False),
    Job("detect", "Detect", "photo.png", "up.detect('{source}')", "detect {source}", "detect"),
    Job(
        "stylize",
        "Stylize",
        "photo.jpg",
        "up.stylize('{source}', 'painting.jpg').save('{out}')",
        "stylize {source} painting.jpg -o {out}",
        f"hide text=noon password={PASSWORD} style=@painting.jpg",  # it paints only to hide
        "painted.png",
    ),
    *picture_hiding("xception", slow=True),
]

NOTE = list(
    hiding("note", "4 KB in a JPEG", "photo.jpg", "note.bin", "note.jpg", *IN_JPEG, sizes=(MEDIUM,))
)

# Through Python alone.
OTHERS = [
    *picture_hiding("coded", sizes=(SMALL, MEDIUM), slow=True),
    *hiding(
        "grain",
        "a file in a painting's grain",
        "photo.jpg",
        "large.bin",
        "grain.png",
        PAINTED,
        sizes=(SMALL,),
    ),
    *picture_hiding("stylestega", PAINTED, sizes=(SMALL,)),
    *(
        job
        for method in ("stegavision", "hinet", "baluja", "hidden", "weng", "pusnet", "lsb")
        for job in picture_hiding(method, sizes=(SMALL,))
    ),
    Job(
        "stamp-print",
        "Stamp for print",
        "photo.jpg",
        "up.stamp('{source}', message, medium='print').save('{out}')",
        out="for-print.jpg",
        sizes=(SMALL, MEDIUM),
    ),
    *(job for model in (1, 2, 3) for job in docsafe(f"docsafe-m{model}")),
    camera("frame", "Scan a 1280×960 camera frame", "is not None"),
    camera("clean-frame", "The same with no stamp", "is None"),
    pdf("proof", "Read the proof sheet's PDF, of 14 stamps"),
    pdf("scan", "Read a simulated laser print of it, scanned at 300 dots an inch"),
    pdf("book", "Read 25 pages, each with a stamped photo"),
    Job(
        "classical",
        "StegExpose's four detectors, on 768×512 pixels in memory",
        "768x512.png",
        "classical_scores(pixels)",
        setup="from underprint.detection.classical import classical_scores\n"
        "from underprint.pictures import load; pixels = load('768x512.png').colour",
        sizes=(SMALL,),
    ),
]

HELP = Job("help", "`--help`", "photo.jpg", command="--help", sizes=(SMALL,))
JOBS = {job.name: job for job in (*MAIN, *NOTE, *OTHERS, HELP)}
