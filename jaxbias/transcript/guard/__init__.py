"""The guard: of all that a list could change, only what the evidence supports reaches the transcript.

`proposing` finds a window's candidates, and the engine has the device score them. Once the windows of a recording are
joined, `judge` gives each candidate a probability from its `evidence`, and `applying` makes the best ones changes.
"""
