"""StyleStegaNet: a picture hidden in a cover, and revealed from the cover's stylized version."""

from pathlib import Path

from underprint.arrays import Pixels
from underprint.errors import InputError, Remedy
from underprint.hiding.method import Secret
from underprint.hiding.picture.layout import Layout
from underprint.hiding.picture.learned import LearnedMethod
from underprint.models.tiles import run_tiled
from underprint.pictures import Picture
from underprint.pictures.srgb import in_srgb
from underprint.styling import Style

_NAME = "stylestega"
_SUMMARY = "a full-size picture under a painted look, by StyleStegaNet; not encrypted"


class StyleStega(LearnedMethod):
    """Revealing needs no style."""

    def __init__(self, weights: Path | None, style: Style | None) -> None:
        super().__init__(_NAME, _SUMMARY, weights)
        self._weights, self._style = weights, style

    def hide(self, cover: Picture, secret: Secret, password: str | None) -> Picture:
        if self._style is None:
            raise InputError(
                f"the {_NAME} method needs a painting", about="style", remedy=Remedy.NAME_STYLE
            )
        self.checked_secret(cover, secret, password)  # before the painting's seconds
        sender = _Sender(self._weights, self._style, in_srgb(cover, "the picture")[0].rgb)
        return sender.hide(sender.paint(cover), secret, password)


class _Sender(LearnedMethod):
    """One job. What `LearnedMethod` knows as the cover is here the painted one."""

    def __init__(self, weights: Path | None, style: Style, unpainted: Pixels) -> None:
        super().__init__(_NAME, _SUMMARY, weights)
        self._style, self._unpainted = style, unpainted
        self.guarded -= {"cover"}  # nobody has another copy of the painted one

    def paint(self, picture: Picture) -> Picture:
        """With the stylizer that the model was trained through."""
        return self._style.paint(picture, self.model if "paint.onnx" in self.card.files else None)

    def embed(self, cover: Pixels, secret: Pixels, layout: Layout) -> Pixels:
        if not self.card.traits["passes_detail"]:
            return self.paint(Picture(super().embed(self._unpainted, secret, layout))).colour
        window, sent = layout.window, cover.copy()
        inputs = {"cover": self._unpainted[window], "secret": secret, "painted": cover[window]}
        run_tiled(self.model, "hide", inputs, out=sent[window])
        return sent
