"""A timeline's geometry, in percent. It goes into SVG attributes, since the policy allows no inline style."""

from datetime import datetime, timedelta
from typing import Final

from jobcompat.registry.views.timeline import Span, Timeline

_TICKS: Final = 4
# A rollout takes minutes, and the axis may span months.
_NARROWEST: Final = 0.6


class Chart:
    def __init__(self, timeline: Timeline) -> None:
        tracks, self.now = timeline.versions.items, timeline.now
        spans = [span for track in tracks for lane in track.lanes for span in lane.spans]
        starts = [*(track.created_at for track in tracks), self.now - timedelta(minutes=5)]
        self._start = min(starts)
        past = self.now - self._start
        # A long retention must not squeeze the past into a corner.
        ahead = max((span.end - self.now for span in spans if span.end), default=timedelta())
        self._length = past + min(max(ahead * 1.1, past / 8), past / 2)

    def x(self, moment: datetime) -> float:
        return round(min(max((moment - self._start) / self._length, 0), 1) * 100, 2)

    def bar(self, span: Span) -> tuple[float, float]:
        """Where it starts, and its width. Jobs that are queued for ever run off the edge."""
        start = self.x(span.start)
        end = 100 if span.kind == "queued" and not span.end else self.x(span.end or self.now)
        return start, round(max(end - start, _NARROWEST), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        past = self.now - self._start
        date = "%d %b" if past < timedelta(days=300) else "%b %Y"
        form = "%H:%M" if past < timedelta(days=1) else date
        moments = (self._start + past * index / _TICKS for index in range(_TICKS))
        labels = {f"{moment:{form}}": self.x(moment) for moment in reversed(list(moments))}
        return sorted((x, label) for label, x in labels.items())
