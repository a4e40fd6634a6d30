"""Restores punctuation and capitals for speech models that write neither."""
