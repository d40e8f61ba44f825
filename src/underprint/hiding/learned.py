"""The adapter that makes a hiding method of any trained pair of picture networks."""

from pathlib import Path

from underprint.arrays import Pixels
from underprint.hiding.learned_header import Header, read_header, write_header
from underprint.hiding.learned_layout import Layout
from underprint.hiding.learned_tiles import run_tiled
from underprint.hiding.picture_method import PictureMethod
from underprint.models import Card, load_model


class LearnedMethod(PictureMethod):
    """A picture in a picture, through a model's `hide` and `reveal` networks.

    A method with more steps overrides `embed` and `extract`.
    """

    def __init__(self, name: str, summary: str, weights: Path | None = None) -> None:
        self.name, self.summary = name, summary
        self.model = load_model(name, weights)
        self.multiple = self.card.traits["multiple"]
        # A half-trained model of one's own is let through, so that it can be measured.
        self.must_resemble = weights is None
        # With the weights' hashes in it, another model finds nothing where it would draw noise.
        self._label = " ".join([name, *sorted(self.card.files.values())])

    @property
    def card(self) -> Card:
        return self.model.card

    def embed(self, cover: Pixels, secret: Pixels, layout: Layout) -> Pixels:
        stego = cover.copy()
        stego[layout.window] = run_tiled(
            self.model, "hide", cover=cover[layout.window], secret=secret
        )
        return stego

    def extract(self, carrier: Pixels, layout: Layout) -> Pixels:
        return run_tiled(self.model, "reveal", stego=carrier[layout.window])

    def write_header(self, stego: Pixels, header: Header) -> None:
        write_header(stego, header, self._label)

    def read_header(self, carrier: Pixels) -> tuple[Header, bool] | None:
        return read_header(carrier, self._label)
