"""Learners, and the registry that names them."""
