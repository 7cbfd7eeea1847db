"""A first look at recordings: what `fnirs inspect` shows and `fnirs init` proposes."""
