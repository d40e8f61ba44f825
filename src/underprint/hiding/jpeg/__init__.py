"""The default method in JPEG files: as they are, or made to survive a re-save."""
