"""The speed suite, `python -m benchmarks`, and three scripts that measure quality."""
