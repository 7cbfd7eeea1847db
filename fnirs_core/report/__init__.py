"""The HTML report, with its figures and tables."""
