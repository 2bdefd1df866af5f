"""What a dataset module declares (`Source`) and what loading it gives (`Dataset`)."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from gesturebook.common.spans import from_json
from gesturebook.datasets.skeletons import Skeleton

# The share of its clips by which a copy may be off, of a set whose content is not known.
LEEWAY = 0.01


@dataclass(frozen=True)
class Clip:
    """One recording, as a loader reads it.

    Parameters
    ----------
    id, label, subject : str
    frames : ndarray
        (time, channels).
    extra : mapping of str to str
        Further columns of `Dataset.clips`.
    """

    id: str
    label: str
    subject: str
    frames: np.ndarray
    extra: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Route:
    """Addresses that together hold a dataset, within the archives' folder `under`."""

    urls: Sequence[str]
    under: str = ""
    subset: int | None = None  # its number of clips, if it is known to hold only some


def github_mirror(repository: str, commit: str, under: str, subset: int | None = None) -> Route:
    return Route([f"https://github.com/{repository}/archive/{commit}.tar.gz"], under, subset)


@dataclass(frozen=True)
class Source:
    """All that is known of a published dataset before it is read.

    Parameters
    ----------
    name, title, credit, homepage : str
    pattern : str
        A regular expression for the ends of its files' paths, in lower case.
    read : callable
        From a mapping of those ends to files, to a list of `Clip`.
    generate : callable
        Makes up a few clips of the same shape.
    n_clips : int
    fingerprint : str, optional
        Of the complete content, where it is known.
    routes : sequence of Route
        Where to download it; tried in order.
    skeleton : Skeleton, optional
    companions : tuple of str
        Endings of files that count only beside others of the set.
    linked : tuple of str
        Endings of files that are too many to copy, and stay in place.
    recognisable : bool
        Whether its files' names tell it from other data.
    uncut : bool
        Whether its clips are whole recordings, each labelled with the JSON list of its spans.
    """

    name: str
    title: str
    credit: str
    homepage: str
    pattern: str
    read: Callable[[Mapping[str, Path]], list[Clip]]
    generate: Callable[[], list[Clip]]
    n_clips: int
    fingerprint: str | None = None
    routes: Sequence[Route] = ()
    skeleton: Skeleton | None = None
    companions: tuple[str, ...] = ()
    linked: tuple[str, ...] = ()
    recognisable: bool = True
    uncut: bool = False

    @property
    def by_hand(self) -> str:
        named = "" if self.recognisable else f"--as {self.name} "
        return f"get it from {self.homepage} and run `gesturebook data add {named}PATH`"

    @property
    def how_to_get(self) -> str:
        return (
            f"run `gesturebook data download {self.name}`, or {self.by_hand}"
            if self.routes
            else self.by_hand
        )


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Clips with their labels, as `catalog.load` gives them.

    Parameters
    ----------
    source : Source
    X : sequence of ndarray
        Each clip as (time, channels).
    clips : DataFrame
        A row for each of `X`: id, label, subject and the source's own columns.
    generated : bool
        Whether the clips are made up.

    Attributes
    ----------
    y : ndarray
        The labels.
    fingerprint : str
    state : {"complete", "partial", "altered", "generated"}
    """

    source: Source
    X: Sequence[np.ndarray]
    clips: pd.DataFrame
    generated: bool = False

    @classmethod
    def from_clips(cls, source: Source, clips: list[Clip], generated: bool = False) -> "Dataset":
        clips = sorted(clips, key=lambda clip: clip.id)
        rows = [{"id": c.id, "label": c.label, "subject": c.subject, **c.extra} for c in clips]
        X = [np.ascontiguousarray(clip.frames, np.float32) for clip in clips]
        return cls(source, X, pd.DataFrame(rows), generated)

    @property
    def y(self) -> np.ndarray:
        return self.column("label")

    def column(self, name: str) -> np.ndarray:
        return self.clips[name].to_numpy(str)

    def by_id(self, fingerprint: str) -> dict[str, np.ndarray]:
        """The clips, if this is the data that has that fingerprint, and otherwise none."""
        clips = zip(self.column("id"), self.X, strict=True)
        return dict(clips) if fingerprint == self.fingerprint else {}

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the parsed content, the same however the files were packed."""
        content = hashlib.sha256(self.clips.to_csv(lineterminator="\n").encode())
        for frames in self.X:
            content.update(str(frames.shape).encode())
            content.update(frames.data)
        return content.hexdigest()[:16]

    @property
    def complete(self) -> bool:
        return self.state == "complete"

    @property
    def state(self) -> str:
        if self.generated:
            return "generated"
        if len(self.X) < self.source.n_clips:
            return "partial"
        as_published = self.source.fingerprint in (None, self.fingerprint)
        return "complete" if as_published and len(self.X) == self.source.n_clips else "altered"

    @property
    def counts(self) -> str:
        expected = "" if self.generated else f" of {self.source.n_clips:,}"
        labels = (
            {s.label for text in self.y for s in from_json(text)}
            if self.source.uncut
            else set(self.y)
        )
        return (
            f"{len(self.X):,}{expected} {'recordings' if self.source.uncut else 'clips'}, "
            f"{len(labels - {None})} classes, "
            f"{sum(map(len, self.X)):,} frames"
        )

    def __repr__(self) -> str:
        return f"{self.source.title} ({self.state}): {self.counts}"
