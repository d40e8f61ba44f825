"""The JSON endpoints, one file a job. Each takes a multipart form."""
