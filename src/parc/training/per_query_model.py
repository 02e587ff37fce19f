"""A masked LM whose weights can be trained, and restored without reading the model again."""

from array import array
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import nll_loss

from parc.models.families import family_of, require_head
from parc.models.hardware import Hardware
from parc.models.hub import Model
from parc.models.masked import PackedMaskedLM, PaddedMaskedLM, label_scores
from parc.models.tokenizer import Tokens
from parc.training.loop import adamw, train_on
from parc.training.per_query import BATCH, RATE, Episode


class EpisodicMaskedLM:
    def __init__(self, model: Model, hardware: Hardware) -> None:
        require_head(model)
        self.logits: PackedMaskedLM | PaddedMaskedLM
        if family := family_of(model):
            self.logits = packed = PackedMaskedLM(model, family, hardware, train_from=0)
            # The tables with a row for each token, which an episode narrows to the tokens that it uses.
            self.vocabulary = packed.encoder.words, packed.decoder, packed.bias
            self.parameters = packed.encoder.parameters
        else:
            self.logits = PaddedMaskedLM(model, hardware)
            self.parameters = list(self.logits.network.parameters())
        self.pretrained = [parameter.detach().clone() for parameter in self.parameters]
        self.optimizer = adamw(self.parameters, RATE)

    def episode(self, episode: Episode, words: Sequence[Sequence[int]], mask: int) -> np.ndarray:
        prompts, rows = [*episode.examples, episode.query], list[Tensor]()
        if isinstance(self.logits, PackedMaskedLM):
            tokens, rows = self._narrow(self.logits, prompts, words)
            prompts = [Tokens(array("i", np.searchsorted(tokens, one.ids).tolist()), one.second) for one in prompts]
            words, mask = [np.searchsorted(tokens, word).tolist() for word in words], int(np.searchsorted(tokens, mask))
            self.optimizer.add_param_group({"params": rows})

        def loss(start: int) -> Tensor:
            scores = label_scores(self.logits, prompts[:-1][start : start + BATCH], words, mask)
            return nll_loss(scores, torch.tensor(episode.labels[start : start + BATCH], device=scores.device))

        try:
            train_on(range(0, len(episode.labels), BATCH), loss, self.optimizer)
            with torch.no_grad():
                return label_scores(self.logits, prompts[-1:], words, mask).cpu().numpy()
        finally:
            self._restore(rows)

    def _narrow(
        self, model: PackedMaskedLM, prompts: Sequence[Tokens], words: Sequence[Sequence[int]]
    ) -> tuple[np.ndarray, list[Tensor]]:
        """Half the weights are rows of tokens that the episode never reads, and that cannot change its result."""
        embeddings, decoder, bias = self.vocabulary
        if len(set(map(len, words))) == 1:
            tokens = np.unique(np.concatenate([*(prompt.ids for prompt in prompts), *words]))
        else:  # words of unequal length are normalised over the whole vocabulary
            tokens = np.arange(len(embeddings))
        model.encoder.words, model.bias = embeddings[tokens].requires_grad_(), bias[tokens].requires_grad_()
        model.decoder = model.encoder.words if decoder is embeddings else decoder[tokens].requires_grad_()
        return tokens, list({id(table): table for table in (model.encoder.words, model.decoder, model.bias)}.values())

    @torch.no_grad()
    def _restore(self, rows: list[Tensor]) -> None:
        del self.optimizer.param_groups[1:]
        for table in rows:
            self.optimizer.state.pop(table, None)
        torch._foreach_copy_(self.parameters, self.pretrained)
        for state in self.optimizer.state.values():  # zeroed in place: fresh moments would be paged in every time
            torch._foreach_zero_(list(state.values()))
