"""Scoring transcripts against references, and finding the settings that score best."""

from jaxbias.evaluation.scoring import Score, TermScore, score

__all__ = ["Score", "TermScore", "score"]
