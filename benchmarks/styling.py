"""Time and peak memory of stylize and of hiding under a style, each job in a fresh process.

python benchmarks/styling.py
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from PIL import Image
from skimage import data

import underprint as up

SIZES = ((512, 512), (4000, 3000))
JOBS = {
    "stylize": lambda photo, style: up.stylize(photo, style),
    "grain, a text": lambda photo, style: up.hide(photo, data="noon", password="p", style=style),
    "stylestega": lambda photo, style: up.hide(
        photo, image=photo[::-1], password=None, style=style, method="stylestega"
    ),
}


def measure(job: str, size: tuple[int, int]) -> str:
    photo, style = Image.fromarray(data.astronaut()), data.coffee()
    JOBS[job](np.asarray(photo.resize((64, 64))), style[:64, :64])  # loads the models
    pixels = np.asarray(photo.resize(size))
    wall, cpu = time.perf_counter(), time.process_time()
    JOBS[job](pixels, style)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak >> (20 if sys.platform == "darwin" else 10)
    return f"{job:<14} {size[0]}×{size[1]:<5} {wall:6.2f} s  {cpu:6.2f} CPU s  {megabytes:5} MB"


if __name__ == "__main__":
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for job in sys.argv[1:] or JOBS:
            for size in SIZES:
                print(pool.submit(measure, job, size).result())
