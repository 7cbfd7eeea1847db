"""Orchestration: Dagster assets, the store, the planner and the `fnirs` command."""
