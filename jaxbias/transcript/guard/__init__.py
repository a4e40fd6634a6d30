"""The guard: of all that a list could change, only what the evidence supports reaches the transcript.

`proposing` finds a window's choices, and the engine has the speech model score them. Once the windows of a recording
are joined, `judge` weighs the choices at each place by their `evidence`, and `applying` makes edits and suggestions of
the winners. The only rules that overrule the judge are in `promises`.
"""
