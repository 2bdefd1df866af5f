"""Errors that a user can act on. The command line prints them without a traceback."""


class GesturebookError(Exception):
    pass


class DataError(GesturebookError, ValueError):
    """A file or archive that cannot be used, with the place and the cause."""

    def __init__(self, file: object, cause: str, line: int | None = None) -> None:
        super().__init__(file, cause, line)
        self.file, self.cause, self.line = file, cause, line

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}, line {self.line}"
        return f"{place}: {self.cause}"


class DataWarning(UserWarning):
    """Input that was used, but had to be repaired or is unlike what was expected."""


class MissingDataError(GesturebookError):
    """A dataset is absent, or lacks a file without which none of it can be read."""


class Interrupted(KeyboardInterrupt):
    def __init__(self) -> None:
        super().__init__("Interrupted. Finished folds are kept; running it again resumes.")

    def _render_traceback_(self) -> list[str]:  # what a notebook shows in place of the stack
        return [str(self)]
