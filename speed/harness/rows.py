"""One measurement, its target, and how both are written."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from speed.timing import Timing

MISSED = "**missed**"


@dataclass(frozen=True)
class Target:
    faster: float | None = None  # at least this many times the speed of what stands beside
    seconds: float | None = None
    mb: float | None = None
    also: Mapping[str, bool] = field(default_factory=dict)  # any other aim, and whether it is met


@dataclass(frozen=True)
class Row:
    work: str  # Markdown, with commands as "`cutline status`" and functions as "`Archive.photos`"
    input: str
    ours: Timing
    beside: str = ""  # the baseline or peer
    theirs: Timing | None = None
    target: Target | None = None
    note: str = ""  # another measured figure, such as a rate

    @property
    def ratio(self) -> float | None:
        return self.theirs.wall / self.ours.wall if self.theirs else None

    def aims(self) -> dict[str, bool]:
        """Each part of the target, and whether it is met."""
        target, aims = self.target or Target(), {}
        if target.faster:
            aims[f"{target.faster:g}x"] = (self.ratio or 0) >= target.faster
        if target.seconds:
            aims[duration(target.seconds)] = self.ours.wall <= target.seconds
        if target.mb:
            aims[memory(target.mb)] = 0 < self.ours.peak_mb <= target.mb
        return aims | dict(target.also)

    def cells(self) -> dict[str, str]:
        """The row as text. The page shows some of it, and a run prints all."""
        theirs = self.theirs
        return {
            "work": self.work,
            "input": self.input,
            "time": duration(self.ours.wall),
            "CPU": duration(self.ours.cpu),
            "peak": memory(self.ours.peak_mb),
            "note": self.note,
            "beside": self.beside,
            "its time": duration(theirs.wall) if theirs else "",
            "its peak": memory(theirs.peak_mb) if theirs else "",
            "ratio": f"{_rounded(self.ratio)}x" if self.ratio else "",
            "target": "; ".join(f"{aim}: {'met' if met else MISSED}" for aim, met in self.aims().items()),
        }


def duration(seconds: float) -> str:
    return f"{_rounded(seconds * 1000)} ms" if seconds < 0.9995 else f"{_rounded(seconds)} s"


def memory(mb: float) -> str:
    return "" if not mb else f"{mb:.0f} MB" if mb < 999.5 else f"{_rounded(mb / 1000)} GB"


def _rounded(number: float) -> str:
    """To three significant digits, with no exponent."""
    return f"{number:,.0f}" if number >= 100 else f"{round(number, 3):.3g}"
