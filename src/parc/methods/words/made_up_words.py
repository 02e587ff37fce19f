"""Words of no language, which an encoder cuts into pieces as it does those of a language that it never saw."""

from random import Random

CLUSTERS = ["ch", "sh", "ny", "ng", "mb", "nd", "nk", "kw", "gw", "mw", "th", "dh", "gb", "kp", "ts", "ng'"]
ONSETS = [*"bcdfghjklmnprstvwyz" * 3, *"qxñŋ", *[""] * 4, *CLUSTERS]
VOWELS = [*"aaaeeiioou" * 4, "aa", "ee", "ii", "oo", "uu", "ai", "ia", "uo", *"àáéèëóọẹịụɛɔ"]
CODAS = [*[""] * 30, *"nnnmmrrllkkstgbpx"]
SYLLABLES = {1: (1,), 2: (1,), 3: (1, 1, 2), 4: (1, 2, 2)}  # by the letters of the word that it replaces


def made_up_word(like: str, random: Random) -> str:
    """About as long as that word, and with its capital."""
    count = random.choice(SYLLABLES.get(len(like), (2, 2, 3, 3, 4)))
    word = "".join(random.choice(ONSETS) + random.choice(VOWELS) + random.choice(CODAS) for _ in range(count))
    return word.capitalize() if like[0].isupper() else word
