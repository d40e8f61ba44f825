"""The picture methods, which lay a secret picture over the cover, pixel for pixel.

docs/picture-format.md has their format.
"""
