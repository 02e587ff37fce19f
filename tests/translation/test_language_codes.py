from contextlib import suppress
from types import SimpleNamespace

import pytest

from parc.datasets import languages
from parc.errors import ParcError
from parc.translation.codes import translator_codes
from parc.translation.local import Direction, set_direction, translate_locally


@pytest.mark.parametrize(
    "service, codes",
    [
        ("google", {"jv": "jw", "zh": "zh-CN", "nb": "no"}),
        ("mymemory", {"sw": "sw-KE", "sr": "sr-Cyrl-RS", "zh-Hant": "zh-TW", "ks": "kas-IN"}),
        ("microsoft", {"sw": "sw", "tl": "fil", "zho_Hans": "zh-Hans", "zh-Hant": "zh-Hant", "sr": "sr-Cyrl"}),
        ("microsoft", {"mn": "mn-Cyrl", "ku": "kmr", "ckb": "ku", "hmn": "mww", "lg": "lug", "ny": "nya", "rn": "run"}),
        ("deepl", {"tl": "tl", "pt": "pt-BR", "zh": "zh-Hans", "ku": "kmr", "nb": "nb"}),
        ("yandex", {"nb": "no", "jv": "jv", "he": "he"}),
        ("libre", {"zh": "zh", "zh-Hant": "zt"}),
    ],
)
def test_each_service_gets_its_own_codes(service, codes):
    assert {name: translator_codes(service, "en", name, {})[1] for name in codes} == codes


def test_a_config_may_give_a_code():
    assert translator_codes("google", "en", "xx", {"xx": "yy"}) == ["en", "yy"]
    assert translator_codes("microsoft", "en", "sr", {"sr": "sr-Latn"}) == ["en", "sr-Latn"]
    with pytest.raises(ParcError, match="google has no language 'fon'"):
        translator_codes("google", "en", "fon", {})


def tokenizer(*tokens, **more):
    return SimpleNamespace(get_vocab=lambda: {token: at for at, token in enumerate(tokens)}, **more)


def m2m_tokenizer(*codes):
    ids = {code: at for at, code in enumerate(codes)}
    return tokenizer(lang_code_to_id=ids, get_lang_id=ids.get)


MARIAN = {"model_type": "marian"}


def test_local_models_are_directed_by_their_own_codes():
    nllb = tokenizer("eng_Latn", "swh_Latn", "sat_Beng", "te")
    assert [set_direction(nllb, {}, "", "en", code).first_token for code in ("sw", "sat")] == [1, 2]
    assert nllb.src_lang == "eng_Latn"
    m2m = m2m_tokenizer("en", "sw", "no", "ns")
    assert [set_direction(m2m, {}, "", "en", code).first_token for code in ("sw", "nb", "nso")] == [1, 2, 3]
    assert m2m.src_lang == "en"
    for code, token in {"sw": "swh", "zh": "cmn_Hans", "zh-Hant": "cmn_Hant", "ar": "ara", "uz": "uzb_Latn"}.items():
        assert set_direction(tokenizer(f">>{token}<<"), MARIAN, "", "en", code) == Direction(f">>{token}<< ")
    assert set_direction(tokenizer(target_lang="sw"), MARIAN, "", "en", "sw") == Direction()


@pytest.mark.parametrize(
    "model, config, code",
    [
        (tokenizer("eng_Latn", "te"), {}, "te"),
        (m2m_tokenizer("en", "zh"), {}, "zh-Hant"),
        (tokenizer(target_lang="de"), MARIAN, "te"),
        (tokenizer(">>arb<<"), MARIAN, "ar-Latn"),
    ],
)
def test_a_local_model_refuses_a_language_or_script_that_it_lacks(model, config, code):
    with pytest.raises(ParcError, match=f"does not translate into '{code}'"):
        set_direction(model, config, "", "en", code)


def test_every_language_of_the_table_that_m2m_100_has_is_reached():
    from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES

    codes = FAIRSEQ_LANGUAGE_CODES["m2m100"]
    reached = set()
    for line in languages.TABLE.read_text("utf-8").splitlines()[1:]:
        with suppress(ParcError):
            reached.add(codes[set_direction(m2m_tokenizer(*codes), {}, "", "en", line.split()[0]).first_token])
    assert reached == set(codes)


@pytest.mark.real
def test_t5_translates_into_german():
    texts = ["The house is small. The water is cold.", "Thank you."]
    done = {
        one.source: one.translation
        for one in translate_locally("google-t5/t5-small", ["en", "de"], "fp32", "cpu", texts)
    }
    assert "Haus" in done[texts[0]] and "Wasser" in done[texts[0]] and "dank" in done[texts[1]].lower()
