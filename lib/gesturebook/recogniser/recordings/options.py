"""What a user can say where the files cannot tell."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    """Each is the command line's option of that name.

    Parameters
    ----------
    columns, ignore : sequence of str
        The only channels, and columns that are none: names, patterns, numbers from 1, ranges.
    points : bool, optional
        Whether the channels are coordinates of points. By default their names and training decide.
    people : int
        Skeletons side by side in each row.
    layout : str, optional
        The levels of folders, as in "person/label/take".
    split : bool, optional
        Whether blank or marker rows part recordings.
    label_column, recording_column : str, optional
        Of a table that has many recordings.
    continuous : bool
        The recordings are uncut, and a column labels their rows.
    rest : sequence of str
        Further labels of that column that mean no gesture.
    rate : float, optional
        Rows a second, if no clock says.
    skip_bad : bool
        Sets unusable recordings aside.
    """

    columns: Sequence[str] | None = None
    ignore: Sequence[str] = ()
    points: bool | None = None
    people: int = 1
    layout: str | None = None
    split: bool | None = None
    label_column: str | None = None
    recording_column: str | None = None
    continuous: bool = False
    rest: Sequence[str] = ()
    rate: float | None = None
    skip_bad: bool = False
