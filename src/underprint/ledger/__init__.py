"""The ledger: who got which picture, under which stamp."""

from underprint.ledger.ledger import Ledger
from underprint.ledger.record import Record

__all__ = ["Ledger", "Record"]
