"""What a file says about its picture, and how much of that passes to an output."""

from underprint.pictures.metadata.blocks import Blocks, appended, gather
from underprint.pictures.metadata.summary import Metadata, Storage, credit_blocks

__all__ = ["Blocks", "Metadata", "Storage", "appended", "credit_blocks", "gather"]
