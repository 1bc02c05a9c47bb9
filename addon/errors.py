"""The errors that True Up raises on purpose. Each message names its cause in one line."""


class TrueUpError(Exception):
    """The base of them all."""


class SettingsError(TrueUpError, ValueError):
    """An option, a `.meta` or stored settings cannot be used."""


class FileError(TrueUpError):
    """A file cannot be read or written."""


class EditError(TrueUpError):
    """A change was refused, and the scene is as it was."""


class PasteError(TrueUpError, ValueError):
    """Pasted text is ambiguous, or no Unity value."""


class UsageError(TrueUpError):
    """A call of the command line is wrong as a whole."""
