"""Greedy and beam search for one clip in plain Python, with credit worked out from the text so far."""

import dataclasses
import re

import numpy as np

from jaxbias.search.beam import HOPELESS


@dataclasses.dataclass(frozen=True)
class Path:
    tokens: tuple = ()
    frames: tuple = ()
    frame: int = 0
    symbols: int = 0
    previous: int = 0  # the choice on the frame before, for CTC
    score: float = 0.0


class SlowSearch:
    """`credit(tokens, ended)` is all the bonus that the tokens have had, `advanced(tokens)` the part that is not yet
    earned, and `match(tokens)` what may still follow."""

    def __init__(self, model, states, credit, advanced, match):
        self.model, self.states, self.credit, self.advanced, self.match = model, states, credit, advanced, match

    def greedy(self):
        path = Path()
        while path.frame < len(self.states):
            path = self._extensions(path)[0]
        return path

    def beam(self, size):
        beam, end = [Path()], len(self.states)
        while (now := min(path.frame for path in beam)) < end:
            offers = [new for old in beam for new in (self._extensions(old)[: size + 2] if old.frame == now else [old])]
            groups = {}
            for path in sorted(offers, key=lambda path: -path.score)[: 4 * size]:
                path = self._settled(path) if path.frame >= end and path not in beam else path
                place = (path.frame, path.previous, self.match(path.tokens)) if path.frame < end else None
                groups.setdefault((self._wording(path), place), []).append(path)
            beam = sorted(map(self._merged, groups.values()), key=lambda path: -path.score)[:size]
            sure = max(path.score - (self.advanced(path.tokens) if path.frame < end else 0) for path in beam)
            beam = [path for path in beam if path.score >= sure - HOPELESS]
        return beam[0]

    def _extensions(self, path):
        """One for each token, best first."""
        model, state = self.model, self.model.init(self.model.params)
        for token in (model.blank_id, *path.tokens):
            output, state = model.predict(model.params, state, token)
        frames = model.project(model.params, self.states) if model.project else self.states
        logits = np.asarray(model.joint(model.params, frames[path.frame], output), float)
        logits, lasting = np.split(logits, [len(logits) - len(model.durations)])
        duration = model.durations[lasting.argmax()] if model.durations else 0

        found = []
        for token, score in enumerate(logits - np.logaddexp.reduce(logits)):
            silent = token == model.blank_id or (model.collapse_repeats and token == path.previous)
            tokens, starts = (
                (path.tokens, path.frames) if silent else ((*path.tokens, token), (*path.frames, path.frame))
            )
            stays = not silent and duration == 0 and path.symbols + 1 < model.max_symbols
            frame, symbols = (path.frame, path.symbols + 1) if stays else (path.frame + max(duration, 1), 0)
            score += path.score + self.credit(tokens, False) - self.credit(path.tokens, False)
            found.append(Path(tokens, starts, frame, symbols, token if model.collapse_repeats else 0, score))
        return sorted(found, key=lambda path: -path.score)

    def _settled(self, path):
        owed = self.credit(path.tokens, True) - self.credit(path.tokens, False)
        return dataclasses.replace(path, score=path.score + owed)

    def _wording(self, path):
        return re.sub(rb"[.]", b"", b"".join(self.model.tokenizer.texts[token] for token in path.tokens).lower())

    @staticmethod
    def _merged(paths):
        best = max(paths, key=lambda path: path.score)
        return dataclasses.replace(best, score=np.logaddexp.reduce([path.score for path in paths]))
