"""Splits, metrics, statistics and controls."""
