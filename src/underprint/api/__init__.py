"""The functions that users call, one file a job. `underprint` itself exports them."""
