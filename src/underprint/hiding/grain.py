"""The default method under a style: the sealed secret takes the place of the picture's grain."""

from underprint.coding.envelope import PADDED_OVERHEAD, Keyring, seal_padded, unseal_padded
from underprint.errors import InputError
from underprint.hiding.coded import Coded, check_read_back
from underprint.hiding.method import Secret
from underprint.hiding.packing import check_room, file_capacity, pack
from underprint.pictures import Guard, Picture, psnr
from underprint.styling import Style, add_grain, grain_size, read_grain


class Grain(Coded):
    """Makes what `stylize` makes, with other bytes in the grain. `Coded` reveals it."""

    def __init__(self, style: Style) -> None:
        self._style = style

    def capacity(self, cover: Picture) -> int:
        return file_capacity(grain_size(cover) - PADDED_OVERHEAD)

    def hide(self, cover: Picture, secret: Secret, password: str | None) -> Picture:
        if password is None:
            raise InputError(
                "a repainted picture needs a password, or anyone could tell that it holds a "
                "secret; give one, or do not repaint it",
                about="password",
            )
        size, keyring = grain_size(cover), Keyring(password)
        check_room(room := size - PADDED_OVERHEAD)
        packed = pack(secret, room)
        painted = self._style.paint(cover)
        grainy = add_grain(painted, seal_padded(packed.content, keyring, size))
        check_read_back(unseal_padded(read_grain(grainy), keyring), packed.content)
        report = {
            "cover_psnr": psnr(painted.colour, grainy.colour),
            **packed.report,
            "rate": 6 * (len(packed.content) + PADDED_OVERHEAD) / size,
        }
        return grainy.with_colour(
            grainy.colour, guard=Guard(lossless=True), notes=packed.notes, report=report
        )
