"""DocSafe's networks (IEEE Access 14, 2026). Every default is the paper's size."""
