"""CPU seconds of each picture-in-picture method at 512×512, warm; `hide` includes its read-back."""

import time

from skimage import data

import underprint as up

METHODS = ("xception", "stegavision", "hinet", "baluja", "hidden", "weng", "pusnet", "lsb")


def main() -> None:
    cover = data.astronaut()
    secret = cover[::-1, ::-1]
    for method in METHODS:
        up.hide(cover[:64, :64], image=secret[:64, :64], method=method, password=None)
        start = time.process_time()
        carrier = up.hide(cover, image=secret, method=method, password=None)
        middle = time.process_time()
        up.reveal(carrier.pixels, method=method, password=None)
        print(f"{method:<12} hide {middle - start:.2f}  reveal {time.process_time() - middle:.2f}")


if __name__ == "__main__":
    main()
