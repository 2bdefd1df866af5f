"""Tables with a row for each landmark of each frame, turned into ones with a row a frame."""

from dataclasses import replace

import numpy as np

from gesturebook.recogniser.recordings import clocks, names
from gesturebook.recogniser.recordings.table import Table

_LEAST_FILLED = 0.3  # of all pairs of a frame and a landmark


def by_frame(table: Table) -> Table:
    """Any other table comes back as it is."""
    if not table.names or not (found := _frames_and_parts(table)):
        return table
    frames, keys, timer = found
    # Even if a file has only one hand, its columns must say which.
    keys = sorted({*keys, *(i for i in table.named(names.PART) if table.is_whole(i))})
    parts = _joint_codes([table.codes(key) for key in keys])
    first = np.unique(parts, return_index=True)[1]
    titles = ["_".join(cells) for cells in zip(*(table.cells(k)[first] for k in keys), strict=True)]
    one_a_frame = table.rows(np.unique(frames, return_index=True)[1])

    timers = {timer, *table.named(names.TIME), *table.named(names.MAYBE_CLOCK)}
    about = {*timers, *table.named(names.LABEL), *table.named(names.PERSON)}
    about |= {*table.named(names.RECORDING), *table.named(names.NAMELESS)}
    others = [i for i in range(table.width) if i not in keys]
    shared = [i for i in others if i in about or table.is_text(i)]
    measured = [i for i in others if i not in shared]
    values = np.full((len(one_a_frame), len(titles), len(measured)), np.nan)
    values[frames, parts] = table.numbers(measured)
    return replace(
        one_a_frame,
        values=np.hstack([one_a_frame.values[:, shared], values.reshape(len(values), -1)]),
        names=[table.names[i] for i in shared]
        + [f"{names.plain_name(title)}_{table.names[i]}" for title in titles for i in measured],
        words={new: one_a_frame.words[i] for new, i in enumerate(shared) if i in table.words},
        sections=None,
        sparse=True,
    )


def _frames_and_parts(table: Table) -> tuple[np.ndarray, list[int], int | None] | None:
    """Each row's frame, the columns that say what part of it a row is, and the frames' column."""
    assert table.names
    timers = [*table.named(names.TIME), *table.named(names.MAYBE_CLOCK)]
    timers += [i for i in table.words if clocks.is_written_time(table, i)]
    named, placed = table.named(names.LANDMARK), names.coordinates(table.names)
    about = {*table.named(names.LABEL), *placed}
    candidates = [i for i in table.words if table.is_text(i) and i not in timers] + named
    if 2 <= len(placed) <= 3:  # beside a lone x and y, any whole numbers may count the landmarks
        candidates += [i for i in range(table.width) if i not in table.words and table.is_whole(i)]
    codes = {i: table.codes(i) for i in candidates if i not in about}
    codes = {i: own for i, own in codes.items() if 0 < own.max() < len(table) / 2}
    if not codes:
        return None

    timers = [i for i in timers if table.codes(i).max() < len(table) - 1]
    for timer in timers or [i for i in codes if i not in named and not table.is_text(i)][:1]:
        frames = table.codes(timer)
        keys: list[int] = []
        for key in codes:
            rows = _joint_codes([frames, *(codes[k] for k in [*keys, key])]).max() + 1
            if rows > _joint_codes([frames, *(codes[k] for k in keys)]).max() + 1:
                keys.append(key)
            if keys and rows == len(table):
                parts = _joint_codes([codes[k] for k in keys]).max() + 1
                if rows >= _LEAST_FILLED * parts * (frames.max() + 1):
                    return frames, keys, timer
                break
    # No clock parts the frames: a landmark's n-th row belongs to the n-th frame.
    keys = [i for i in codes if (i in named or table.is_text(i)) and _takes_turns(codes[i])]
    if not keys:
        return None
    parts = _joint_codes([codes[key] for key in keys])
    import pandas as pd

    frames = pd.Series(parts).groupby(parts).cumcount().to_numpy()
    if len(table) < _LEAST_FILLED * (parts.max() + 1) * (frames.max() + 1):
        raise table.error(f"has rows for each {table.names[keys[0]]!r}, but no column of frames")
    return frames, keys, None


def _takes_turns(codes: np.ndarray) -> bool:
    """As 0, 1, 2, 0, 1, 2 do, or `acc` and `gyro` in a log of two sensors."""
    following = (codes[:-1] + 1) % (codes.max() + 1)
    return bool(np.mean(codes[1:] == following) > 0.8)


def _joint_codes(columns: list[np.ndarray]) -> np.ndarray:
    joint = columns[0]
    for codes in columns[1:]:
        import pandas as pd

        joint = pd.factorize(joint * (codes.max() + 1) + codes)[0]
    return joint
