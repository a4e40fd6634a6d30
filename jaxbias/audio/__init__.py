"""Reading recordings, telling speech from silence, and cutting long audio into windows."""

from jaxbias.audio.gate import SpeechGate
from jaxbias.audio.reading import SAMPLE_RATE, AudioFile, load_audio

__all__ = ["SAMPLE_RATE", "AudioFile", "SpeechGate", "load_audio"]
