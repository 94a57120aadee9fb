"""The failures that are the user's to mend."""


class InputError(Exception):
    """Bad input. The message is all that the user sees, so it names the file, the line and the cause."""


def message_for(error: Exception) -> str | None:
    """What a command prints of a failure, or None if it is a fault in Remit."""
    # Here, so that a hook which has not failed does not pay for these imports.
    from remit_engine import PlanError
    from remit_lang.diagnostics.render import CompileError

    if isinstance(error, OSError):
        place = "" if error.filename is None else f"{error.filename}: "
        message = f"error: {place}{error.strerror or error}"
    elif isinstance(error, InputError | PlanError):
        message = f"error: {error}"
    elif isinstance(error, CompileError):
        message = str(error)
    else:
        return None
    return "\n".join([message, *getattr(error, "__notes__", [])])
