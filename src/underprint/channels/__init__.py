"""Real edits, screenshots and a print-and-camera simulator, for measuring what survives them."""
