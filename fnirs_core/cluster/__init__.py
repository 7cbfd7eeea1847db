"""Sending fits to a Dask cluster. Needs the `cluster` extra."""
