"""Errors whose message is written for the researcher and shown without a traceback."""


class FnirsError(Exception):
    """Something that the user can put right. The message says how."""


class RecordingError(FnirsError):
    """A recording's content is unusable, so its run is left out and the study goes on.

    A file that the system cannot read just now is an `OSError` instead, which stops the run.
    """


class ClusterError(FnirsError):
    """The cluster, not the model, is at fault: the run stops, and no failure is stored."""
