from dataclasses import dataclass


@dataclass(frozen=True)
class Metadata:
    profile: bytes | None = None
