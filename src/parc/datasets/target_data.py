"""The public dictionary and bitext of a language, if it has them."""

from parc.datasets import languages
from parc.datasets.catalog import PublicSet, catalog

# GATITOS files that are not in the language of their name, and whose dictionary each is instead.
MISLABELLED = {
    "cpf": None,  # a copy of `jam`
    "lu": "lua",  # Tshiluba, not Luba-Katanga
    "ts": None,  # a copy of `tn`: Setswana, not Tsonga
}
# Languages that GATITOS files under the code of a macrolanguage, or of a close relative.
GATITOS_CODES = {
    "ajp": "apc",
    "ary": "ar",
    "dik": "din",
    "kab": "ber",
    "nqo": "bm",
    "prs": "fa",
    "tw": "ak",
    "tzm": "ber",
    "zgh": "ber",
}
# Seed has corrected a code that FLORES-200 and SIB-200 still use.
SEED_CODES = {"tzm": "zgh"}


def public_dictionary(language: str) -> PublicSet | None:
    """All of the language's GATITOS files as one, since an entry in another script never matches."""
    found = languages.find(language)
    if found is None:
        return None
    code = _without_subtags(found.code)
    wanted = GATITOS_CODES.get(code, code)
    parts = [
        part
        for (_, name), part in catalog("gatitos").items()
        if MISLABELLED.get(name, _without_subtags(name)) == wanted
    ]
    if not parts:
        return None
    return PublicSet(
        reader="gatitos",
        rows=sum(part.rows for part in parts),
        translated=False,
        files={name: checksum for part in parts for name, checksum in part.files.items()},
    )


def public_bitext(language: str) -> PublicSet | None:
    """Seed's sentences in exactly this language and script, with their English."""
    found = languages.find(language)
    if found is None:
        return None
    parts = {languages.canonical_code(name): part for (_, name), part in catalog("seed").items()}
    return parts.get(SEED_CODES.get(found.code, found.code))


def _without_subtags(code: str) -> str:
    return code.partition("-")[0]
