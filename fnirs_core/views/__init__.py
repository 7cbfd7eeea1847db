"""Views: how one subject's signals and windows become a model's input."""
