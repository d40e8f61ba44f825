"""Runs a setup once, then a statement in each folder that stdin names, answering with a line.

It imports nothing of the project, so that a peer's Python can run it too.
"""

import os
import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path

setup, statement = sys.argv[1:]
names = {"Path": Path, "suppress": suppress}
for number, folder in enumerate(sys.stdin):
    os.chdir(folder.rstrip("\n"))
    with redirect_stdout(sys.stderr):
        if number == 0:
            exec(setup, names)
        exec(statement, names)
    print(names.get("note", ""), flush=True)
