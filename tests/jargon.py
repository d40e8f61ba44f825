"""Words that belong to one interface, or to the code, and mean nothing in the others."""

import re

COMMAND = r"(?<![\w-])--[a-z]|`|UNDERPRINT_(KEY|PASSWORD)"
PYTHON = r"\w=|\bNone\b|\b[a-z]+_[a-z]+\b"
PAGE = r"More options|\bbox\b|\btick\b|\bbrush|\berase\b"
CODE = r"\b(grain|modem|coded|carrier|payload|coefficient|lattice|codeword|pilot|stylize)s?\b"

NOT_FOR_PYTHON = re.compile(f"{COMMAND}|{PAGE}|{CODE}")
NOT_FOR_THE_COMMAND = re.compile(f"{PYTHON}|{PAGE}|{CODE}")
NOT_FOR_THE_PAGE = re.compile(f"{COMMAND}|{CODE}|\\w=|\\bNone\\b|(paint|make).* white")
NOT_FOR_ALL = re.compile(f"{NOT_FOR_THE_PAGE.pattern}|{PYTHON}|{PAGE}")
