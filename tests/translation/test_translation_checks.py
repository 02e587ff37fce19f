import random

import numpy as np
import pytest
import sacrebleu

from parc.datasets.rows import make_rows
from parc.translation.alignment import find_source_rows
from parc.translation.checks import FLAGS, flags, reference_scores


def test_each_kind_of_damage_raises_its_flag():
    english = [f"The weather in town number {number} is fine today" for number in range(8)]
    fine = "Өнөөдөр хотод цаг агаар маш сайхан байна"
    texts = [
        fine,
        fine,
        None,
        english[3],
        "Өнөөдөр",
        "Цаг агаар " + "маш сайхан " * 6,
        "Leo hali ya hewa mjini ni nzuri",
        fine + "!",
    ]
    raised = flags(make_rows(texts), make_rows(english), "Cyrl")
    assert {flag: raised.filter(flag)["id"].to_list() for flag in FLAGS} == {
        **{"repeat": ["2"], "empty": ["3"], "untranslated": ["4"], "cut_short": ["5"], "looping": ["6"]},
        "wrong_script": ["4", "7"],
    }
    assert not any(flags(make_rows(["今天城里的天气非常好。"]), make_rows(english[:1]), "Hans").drop("id").row(0))


@pytest.mark.parametrize("seed", range(5))
def test_rows_dropped_without_ids_are_found(seed):
    generator = random.Random(seed)
    source = [f"{'word ' * generator.randint(2, 40)}{generator.randrange(10_000)}" for _ in range(120)]
    kept, labels = sorted(generator.sample(range(120), 100)), ["a"] * 60 + ["b"] * 60
    translated = make_rows([source[at].replace("word", "maneno") for at in kept], label=[labels[at] for at in kept])
    assert find_source_rows(translated, make_rows(source, label=labels)).tolist() == kept


def embed(texts):
    return np.ones((len(texts), 1))


def test_reference_scores_are_sacrebleus_on_rows_joined_by_id():
    machine = make_rows(["the cat sat on a mat", "it rains a lot here"], text_b=["one two three", "b"], id=["2", "1"])
    human = make_rows(["it rains so much here", "the cat sat on the mat", "c"], text_b=["b", "one two four", "d"])
    found = reference_scores(machine, human, embed)
    ours = ["the cat sat on a mat", "it rains a lot here", "one two three", "b"]
    theirs = [["the cat sat on the mat", "it rains so much here", "one two four", "b"]]
    assert found["bleu"] == pytest.approx(sacrebleu.corpus_bleu(ours, theirs).score)
    assert found["chrf"] == pytest.approx(sacrebleu.corpus_chrf(ours, theirs).score)


@pytest.mark.parametrize(
    "reference, tokenize",
    [
        ("ဒီနေ့ မြို့ထဲမှာ ရာသီဥတု အရမ်း ကောင်းတယ်", "char"),  # Burmese
        ("မိူဝ်ႈၼႆႉ ၾိင်ႈၾႃႉ လီ တႄႉတႄႉ", "char"),  # Shan
        ("དེ་རིང་གནམ་གཤིས་ཡག་པོ་འདུག ང་དགའ་པོ་ཡོད།", "char"),  # Tibetan script
        ("วันนี้ iPhone ราคาถูกมาก", "char"),
        ("ថ្ងៃនេះ អាកាសធាតុល្អណាស់", "char"),
        ("ᨠᩣᩴᨾᩮᩬᩥᨦ ᩃ᩶ᩣ᩠ᨶᨶᩣ", "char"),  # Tai Tham
        ("ꦲꦏ꧀ꦱꦫꦗꦮ ꦲꦤꦕꦫꦏ", "char"),  # Javanese script
        ("ꆈꌠꁱꂷ ꉆꌦꄮꃅ", "char"),  # Yi
        ("今日は町の天気が とても良いです", "char"),
        ("今天 Apple 发布了新的 iPhone 手机", "zh"),
    ],
)
def test_bleu_does_not_depend_on_spaces_in_a_script_that_has_none(reference, tokenize):
    respaced = reference.replace(" ", "")
    assert reference_scores(make_rows([respaced]), make_rows([reference]), embed)["bleu"] == pytest.approx(100)
    cut = respaced[:-3]
    found = reference_scores(make_rows([cut]), make_rows([reference]), embed)
    assert found["bleu"] == pytest.approx(sacrebleu.corpus_bleu([cut], [[reference]], tokenize=tokenize).score)
    assert f"tok:{tokenize}|" in found["bleu_signature"]


@pytest.mark.parametrize(
    "reference, tokenize",
    [
        ("오늘 도시의 날씨가 아주 좋습니다", "13a"),
        ("Leo hali ya hewa mjini 北京 ni nzuri", "13a"),
        ("ዛሬ የከተማው አየር በጣም ጥሩ ነው", "13a"),
        ("ዛሬ፡የከተማው፡አየር፡በጣም፡ጥሩ፡ነው", "intl"),
    ],
)
def test_bleu_counts_words_where_the_script_marks_them(reference, tokenize):
    found = reference_scores(make_rows([reference[:-1]]), make_rows([reference]), embed)
    expected = sacrebleu.corpus_bleu([reference[:-1]], [[reference]], tokenize=tokenize).score
    assert found["bleu"] == pytest.approx(expected)
    assert 0 < expected < 100
