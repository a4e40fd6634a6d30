"""The guard: of all that a list could change, only what the evidence supports reaches the transcript."""
