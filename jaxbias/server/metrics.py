"""What the server tells Prometheus."""

import prometheus_client as prometheus
from starlette.responses import Response

_SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)


class Metrics:
    def __init__(self) -> None:
        self._registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=self._registry)
        named: dict = {"namespace": "jaxbias", "registry": self._registry}
        self.requests = prometheus.Counter("requests", "Transcriptions; status 499 is abandoned.", ["status"], **named)
        self.seconds = prometheus.Histogram("request_seconds", "Time to a transcript.", buckets=_SECONDS, **named)
        self.audio = prometheus.Counter("audio_seconds", "Audio transcribed.", **named)
        self.edits = prometheus.Counter("edits", "Changes that lists made.", **named)
        self.under_way = prometheus.Gauge("requests_under_way", "Being received, waiting or transcribed.", **named)
        self.sessions = prometheus.Counter("sessions", "Live sessions that are over.", ["outcome"], **named)
        self.open_sessions = prometheus.Gauge("open_sessions", "Live sessions that are not.", **named)
        self.turn_seconds = prometheus.Histogram("turn_seconds", "Time to a turn's text.", buckets=_SECONDS, **named)
        self.terms = prometheus.Gauge("list_terms", "Terms in the server's list.", **named)
        self.reloads = prometheus.Counter("list_reloads", "Changes of the list's files.", ["result"], **named)
        self.ready = prometheus.Gauge("ready", "1 once the common shapes are compiled.", **named)

    def response(self) -> Response:
        return Response(prometheus.generate_latest(self._registry), media_type=prometheus.CONTENT_TYPE_LATEST)
