"""OpenAI's Realtime transcription sessions, over a WebSocket."""
