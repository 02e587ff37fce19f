"""Tokens for the characters that a tokenizer lacks, learnt from text.

Every new token holds such a character, so a text that has none is tokenised as before.
"""

import json
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import tokenizers
from tokenizers.models import BPE, Unigram, WordPiece
from tokenizers.trainers import BpeTrainer

from parc.errors import ParcError

WORD_START = " "  # which no word holds
FEWEST_USES = 2  # of a token of several characters
LONGEST_TOKEN = 16  # characters


def learn_tokens(texts: Sequence[str], tokenizer: tokenizers.Tokenizer, most: int) -> dict[str, float]:
    """Up to so many, each with its log-probability: first the lacking characters, and then by byte-pair encoding."""
    if not isinstance(tokenizer.model, WordPiece | Unigram):
        raise ParcError(
            "Only a WordPiece or Unigram tokenizer can take new tokens, as mbert's and xlmr's can. Remove `vocabulary`."
        )
    words = _word_counts(texts, tokenizer)
    lacking = _lacking_characters(words, tokenizer)
    words = Counter({word: count for word, count in words.items() if not lacking.keys().isdisjoint(word)})
    if not words:
        return {}
    characters = [form for character, _ in lacking.most_common() for form in _forms(character, tokenizer)]
    merged, uses = _byte_pairs(words, most)
    pieces = {_spelt(piece, tokenizer): uses[piece] for piece in merged if not lacking.keys().isdisjoint(piece)}
    counts = dict.fromkeys(characters, 0) | {_spelt(one, tokenizer): uses[one] for one in lacking} | pieces
    new = [token for token in counts if tokenizer.token_to_id(token) is None][:most]
    return {token: math.log((1 + counts[token]) / (1 + uses.total())) for token in new}


def with_tokens(tokenizer: tokenizers.Tokenizer, tokens: dict[str, float]) -> dict[str, Any]:
    """The content of a tokenizer.json in which they follow all the tokens that there are, which keep their ids."""
    content = json.loads(tokenizer.to_str())
    vocabulary = content["model"]["vocab"]
    # A token that was added on top of the model is numbered after the model's own, so it has to become one of those.
    on_top = [token["content"] for token in content["added_tokens"] if token["id"] >= len(vocabulary)]
    appended = dict.fromkeys(on_top, 0.0) | tokens
    if isinstance(tokenizer.model, WordPiece):
        vocabulary |= {token: number for number, token in enumerate(appended, len(vocabulary))}
    else:
        vocabulary += appended.items()
    return content


def _word_counts(texts: Sequence[str], tokenizer: tokenizers.Tokenizer) -> Counter[str]:
    """Words as the tokenizer's model gets them, with the mark of a word's start where that makes a difference."""
    start = WORD_START if isinstance(tokenizer.model, WordPiece) else ""  # a Unigram's words come with theirs
    counts = Counter[str]()
    for text in texts:
        if tokenizer.normalizer:
            text = tokenizer.normalizer.normalize_str(text)
        words = [word for word, _ in tokenizer.pre_tokenizer.pre_tokenize_str(text)]
        counts.update(start + word for word in words)
    return counts


def _lacking_characters(words: Counter[str], tokenizer: tokenizers.Tokenizer) -> Counter[str]:
    """With how often each occurs. WordPiece may have a character for a word's start only, or for the rest only."""
    characters = Counter[tuple[str, bool]]()
    for word, count in words.items():
        for at, character in enumerate(word.removeprefix(WORD_START)):
            characters[character, at == 0] += count
    lacking = Counter[str]()
    for (character, is_first), count in characters.items():
        if tokenizer.token_to_id(_forms(character, tokenizer)[0 if is_first else -1]) is None:
            lacking[character] += count
    return lacking


def _forms(character: str, tokenizer: tokenizers.Tokenizer) -> list[str]:
    """The tokens with which it can stand anywhere: at a word's start, and after it."""
    if isinstance(tokenizer.model, WordPiece):
        return [character, _spelt(character, tokenizer)]
    return [character]


def _spelt(piece: str, tokenizer: tokenizers.Tokenizer) -> str:
    """WordPiece marks the pieces that do not start a word."""
    if not isinstance(tokenizer.model, WordPiece):
        return piece
    if piece.startswith(WORD_START):
        return piece.removeprefix(WORD_START)
    return tokenizer.model.continuing_subword_prefix + piece


def _byte_pairs(words: Counter[str], most: int) -> tuple[list[str], Counter[str]]:
    """The pieces of so many merges that the words then use, commonest first, and how often each piece is used.

    The library's trainers for WordPiece and Unigram give other tokens in each run, so a training could not resume.
    """
    alphabet = {character for word in words for character in word}
    trainer = BpeTrainer(
        vocab_size=len(alphabet) + most, min_frequency=FEWEST_USES, max_token_length=LONGEST_TOKEN, show_progress=False
    )
    learner = tokenizers.Tokenizer(BPE())
    learner.train_from_iterator(words.elements(), trainer)
    uses = Counter[str]()
    for word, count in words.items():
        for token in learner.model.tokenize(word):
            uses[token.value] += count
    return [piece for piece, _ in uses.most_common() if len(piece) > 1], uses
