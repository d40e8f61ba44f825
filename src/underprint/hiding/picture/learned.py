"""The adapter that makes a hiding method of any trained pair of picture networks."""

from pathlib import Path

from underprint.arrays import Pixels
from underprint.errors import InputError, NothingFound
from underprint.hiding.picture import cells
from underprint.hiding.picture.header import Header
from underprint.hiding.picture.layout import Layout
from underprint.hiding.picture.method import PictureMethod
from underprint.models import Card, load_model, shipped_cards
from underprint.models.tiles import run_tiled


class LearnedMethod(PictureMethod):
    """A picture in a picture, through a model's `hide` and `reveal` networks.

    A method with more steps overrides `embed` and `extract`.
    """

    def __init__(self, name: str, summary: str, weights: Path | None = None) -> None:
        self.name, self.summary = name, summary
        self.model = load_model(name, weights)
        if "reader" not in self.card.traits:
            raise InputError(
                f"the card in {weights} names no reader; export the run again", about="weights"
            )
        self.multiple = self.card.traits["multiple"]
        self.reader = bytes.fromhex(self.card.traits["reader"])
        if weights is not None:  # a half-trained model is let through, so that it can be measured
            self.guarded = frozenset()

    @property
    def card(self) -> Card:
        return self.model.card

    def embed(self, cover: Pixels, secret: Pixels, layout: Layout) -> Pixels:
        stego = cover.copy()
        inputs = {"cover": cover[layout.window], "secret": secret}
        run_tiled(self.model, "hide", inputs, out=stego[layout.window])
        return stego

    def extract(self, carrier: Pixels, layout: Layout) -> Pixels:
        return run_tiled(self.model, "reveal", {"stego": carrier[layout.window]})

    def write_header(self, stego: Pixels, header: Header) -> None:
        cells.write_header(stego, header)

    def read_header(self, carrier: Pixels) -> tuple[Header, bool] | None:
        return cells.read_header(carrier)

    def other_reader(self, reader: bytes) -> PictureMethod:
        for folder, card in shipped_cards().items():
            if card.traits.get("reader") != reader.hex():
                continue
            if card.name != self.name:
                raise NothingFound(
                    f"this picture was made by the {card.name} method, not {self.name}; use that"
                )
            return LearnedMethod(self.name, self.summary, folder)
        return super().other_reader(reader)
