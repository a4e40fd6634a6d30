"""OpenAI's transcription API, as a client of the engine. It needs the extra `serve`."""
