"""A live session through OpenAI's own client."""

import base64

import numpy as np
import scipy.signal

RATE = 24000


def pcm(samples):
    """16 kHz floats as the API's usual bytes."""
    return (scipy.signal.resample_poly(samples, 3, 2) * 32768).round().clip(-32768, 32767).astype("<i2").tobytes()


def silence(seconds):
    return np.zeros(round(seconds * 16000), np.float32)


class Call:
    """Keeps all the `events` that it has read."""

    def __init__(self, connection):
        self.connection, self.events = connection, []

    def update(self, **settings):
        """Takes the fields of `audio.input` and of its `transcription` side by side. Returns the server's input."""
        outer = {name: settings.pop(name) for name in ("format", "turn_detection") if name in settings}
        audio = {"input": outer | {"transcription": settings}}
        self.connection.session.update(session={"type": "transcription", "audio": audio})
        return self.wait_for("session.updated").session.audio.input

    def append(self, audio, piece=RATE // 5):
        """`audio` is samples or bytes, and goes `piece` bytes at a time."""
        data = audio if isinstance(audio, bytes) else pcm(audio)
        for start in range(0, len(data), piece):
            self.connection.input_audio_buffer.append(audio=base64.b64encode(data[start : start + piece]).decode())

    def commit(self):
        self.connection.input_audio_buffer.commit()

    def say(self, audio, **options):
        """The `.completed` event of a turn that the client ends."""
        self.append(audio, **options)
        self.commit()
        return self.wait_for(".completed")

    def wait_for(self, ending):
        """The next event whose type has this `ending`. No error may come before it."""
        while True:
            self.events.append(event := self.connection.recv())
            if event.type.endswith(ending):
                return event
            assert not event.type.endswith(("error", ".failed")), event

    def seen(self, ending):
        return [event for event in self.events if event.type.endswith(ending)]
