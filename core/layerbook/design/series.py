"""Settings that make a table a time series."""

from typing import Literal

from pydantic import Field

from layerbook.values import Value

SeriesTask = Literal["sensor", "feedback", "forecast", "sequence"]
Reference = Literal["mean", "last_value", "last_season"]


class Series(Value):
    task: SeriesTask = "sensor"
    """A sensor gives responses from inputs at every step, and feedback also reads past responses.
    A forecast looks ahead. A sequence, one a row or one a recording, gets one label or number."""
    time: str | None = Field(None, title="Time column")
    """Dates or numbers. Without it, the rows are taken to be in order."""
    recording: str | None = Field(None, title="Recording column")
    """Tells the recordings of one file apart."""
    sample_time: float | None = Field(None, gt=0)
    """The time from one step to the next: seconds, or the time column's own unit."""
    resample: bool = False
    """Put unevenly timed rows on a regular grid. Each step takes the latest row before it."""
    warmup: int | None = Field(None, ge=0, le=100_000, title="Warm-up steps")
    """The first steps of a run are not scored. With feedback, their true responses start it."""
    horizon: int = Field(1, ge=1, le=4_096)
    """How many steps ahead to forecast."""
    known_ahead: tuple[str, ...] = ()
    """Inputs whose future is known, such as holidays. A forecast sees only the others' past."""
    lookback: int | None = Field(None, ge=1, le=16_384, title="Look-back")
    """How many past steps a forecast sees."""
    season: int | None = Field(None, ge=1, le=8_192)
    """The steps after which the pattern repeats. Use 1 for none."""
    reference: Reference | None = Field(None, title="Forecast the difference from")
    """Differences take out a trend, which a network cannot follow by itself."""
    scale: Literal["linear", "logarithmic"] | None = None
    """Logarithms suit a positive series whose swings grow with its level."""

    @property
    def per_step(self) -> bool:
        return self.task in ("sensor", "feedback")

    def repeated_steps(self, *, seasonal: bool) -> tuple[int, ...]:
        """For each step ahead, the place in the look-back that a naive forecast repeats."""
        assert self.lookback and self.season
        period = self.season if seasonal else 1
        return tuple(self.lookback - period + step % period for step in range(self.horizon))

    def columns(self) -> list[str]:
        return [name for name in (self.time, self.recording, *self.known_ahead) if name]
