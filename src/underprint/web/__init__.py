"""The local web page: a thin server over the public functions, and the files that it serves."""
