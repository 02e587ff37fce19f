"""Put a text into English word by word. The encoders can read that, and so can a user."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from parc.methods.adaptation.lexicon import Lexicon
from parc.methods.adaptation.ngrams import Vocabulary
from parc.methods.adaptation.words import closed_up, fold, tokens

LONGEST_PHRASE = 12  # tokens
# A word that has no entry may be an inflected form of the one that is spelt most like it.
SPELLING_NGRAMS = (2, 3, 4)
SHORTEST_INFLECTED = 3
LEAST_SIMILARITY = 0.5
LEAST_SIMILARITY_OF_A_NAME = 0.8
BLOCK_WORDS = 512  # that are compared with all entries at a time
SPACE_BEFORE_PUNCTUATION = regex.compile(r" (?=[.,!?])")
SENTENCE_ENDS = frozenset(".!?")


@dataclass(frozen=True)
class Match:
    words: str  # as they were typed
    senses: Sequence[str] = ()  # none for a word that the lexicon lacks
    similarity: float = 0  # of its entry's spelling

    @property
    def letters(self) -> int:
        return len(fold(self.words).replace(" ", "")) if self.words[0].isalpha() else 0


@dataclass(frozen=True)
class Gloss:
    text: str
    coverage: float  # the share of the letters that are in glossed words


class Glosser:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.entries = list(lexicon.senses)
        self.longest = min(LONGEST_PHRASE, 1 + max((entry.count(" ") for entry in self.entries), default=0))
        self.spellings = Vocabulary.of(self.entries, SPELLING_NGRAMS)
        self.entry_vectors = self.spellings.vectors(self.entries).T.tocsr()

    def __call__(self, texts: Sequence[str]) -> list[Gloss]:
        tokenized = [tokens(text) for text in texts]
        unknown = {fold(token) for text in tokenized for token in text} - self.lexicon.senses.keys()
        nearest = self._nearest_entries(sorted(word for word in unknown if len(word) >= SHORTEST_INFLECTED))
        return [_gloss(list(self._matches(text, nearest))) for text in tokenized]

    def coverage(self, texts: Sequence[str]) -> float:
        return sum(gloss.coverage for gloss in self(texts)) / len(texts)

    def _nearest_entries(self, words: list[str]) -> dict[str, tuple[str, float]]:
        if not self.entries:
            return {}
        nearest = {}
        for start in range(0, len(words), BLOCK_WORDS):
            block = words[start : start + BLOCK_WORDS]
            similarities = (self.spellings.vectors(block, count_unknown=True) @ self.entry_vectors).toarray()
            for word, entry, similarity in zip(block, similarities.argmax(1), similarities.max(1), strict=True):
                nearest[word] = self.entries[entry], float(similarity)
        return nearest

    def _matches(self, typed: list[str], nearest: dict[str, tuple[str, float]]) -> Iterator[Match]:
        """From left to right, each time the longest phrase that has an entry."""
        folded = [fold(token) for token in typed]
        start = 0
        while start < len(typed):
            length = self._longest_entry(folded, start)
            if length:
                words = " ".join(typed[start : start + length])
                senses = self.lexicon.senses[" ".join(folded[start : start + length])]
                yield Match(words, self.lexicon.senses_as_typed.get(words.casefold(), senses), 1)
            else:
                is_name = typed[start][0].isupper() and start > 0 and typed[start - 1] not in SENTENCE_ENDS
                entry, similarity = nearest.get(folded[start], ("", 0))
                if similarity >= (LEAST_SIMILARITY_OF_A_NAME if is_name else LEAST_SIMILARITY):
                    yield Match(typed[start], self.lexicon.senses[entry], similarity)
                else:
                    yield Match(typed[start])
            start += max(length, 1)

    def _longest_entry(self, folded: list[str], start: int) -> int:
        for length in range(min(self.longest, len(folded) - start), 0, -1):
            if " ".join(folded[start : start + length]) in self.lexicon.senses:
                return length
        return 0


def _gloss(matches: list[Match]) -> Gloss:
    """A word with no gloss is kept, as it may be a name or a loan."""
    words = [word for match in matches for word in match.senses or [match.words]]
    text = closed_up(SPACE_BEFORE_PUNCTUATION.sub("", " ".join(words)))
    glossed = sum(match.letters * match.similarity for match in matches)
    return Gloss(text, glossed / max(1, sum(match.letters for match in matches)))
