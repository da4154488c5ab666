"""Errors that a user can put right. Each message names the file, the cause and the remedy."""


class TrocarError(Exception):
    """A mistake in the input or the request. The command line prints it without a traceback."""


class MediaError(TrocarError):
    """A video or picture cannot be read or written."""


class LabelError(TrocarError):
    """A label file cannot be read, or does not fit the frames that it names."""


class ProjectError(TrocarError):
    """The project is missing, busy, or not ready for what was asked."""


class OutputError(TrocarError):
    """Writing a result would destroy something that Trocar did not write."""


class LeakageError(ProjectError):
    """The same surgery is on both sides of the split, so there can be no score."""


class ModelError(TrocarError):
    """A trained model or its pretrained weights cannot be loaded."""
