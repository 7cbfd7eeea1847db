"""Text for a terminal."""

import re
from textwrap import fill


def wrapped(lead: str, text: str) -> str:
    """`text` after `lead`, with a hanging indent. Names stay whole, and control characters go."""
    return fill(
        re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text),
        100,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )
