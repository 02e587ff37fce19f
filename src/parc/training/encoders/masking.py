"""Which tokens a masked LM has to predict, and what it sees in their place."""

from dataclasses import dataclass

import numpy as np

from parc.models.tokenizer import Tokenizer

PREDICTED = 0.15  # of the tokens
MASKED = 0.8  # of those
REPLACED = 0.1  # by a random token; the rest stay as they are


@dataclass(frozen=True)
class Masking:
    mask: int
    special: np.ndarray  # the ids that are never predicted, the unknown token's among them
    ordinary: np.ndarray  # all others

    @classmethod
    def of(cls, tokenizer: Tokenizer) -> Masking:
        assert tokenizer.mask is not None
        special = np.array(sorted(tokenizer.special))
        return cls(tokenizer.mask, special, np.setdiff1d(np.arange(tokenizer.backend.get_vocab_size()), special))

    def __call__(self, ids: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The ids that the model sees, and the positions that it predicts, in order."""
        candidates = np.flatnonzero(~np.isin(ids, self.special))
        count = max(1, round(PREDICTED * len(candidates)))
        positions = np.sort(random.permutation(candidates)[:count])
        draws = random.random(len(positions))
        replaced = positions[(draws >= MASKED) & (draws < MASKED + REPLACED)]
        seen = ids.copy()
        seen[positions[draws < MASKED]] = self.mask
        seen[replaced] = random.choice(self.ordinary, len(replaced))
        return seen, positions
