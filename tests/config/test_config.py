import json

import pytest
import yaml
from in_process import plan_all
from jsonschema import Draft202012Validator

from parc.config.editors import json_schema
from parc.config.load import load_config
from parc.errors import ParcError
from parc.storage.places import RESOURCES, SHIPPED

TASK = "tasks: {t: {test: {sw: sw.csv}, %s}}"
GRID = "experiments: {e: {tasks: [amazon], %s}}"


@pytest.mark.parametrize(
    "text, message",
    [
        ("precision: fp8", "precision: Input should be 'auto', 'fp32', 'bf16' or 'fp16', not 'fp8'"),
        ("mirorr: /data", "mirorr: unknown key. Did you mean 'mirror'?"),
        ("version: 2", "version: Input should be 1"),
        ("experiments: {e: [tabel1]}", "there is no experiment 'tabel1'. Did you mean 'table1'?"),
        (TASK % "labels: {a: Yes, b: No}", "tasks.t.labels.a: YAML read this as True"),
        (TASK % "labels: [yes, no]", "tasks.t.labels: YAML read this as True"),
        (TASK % "labels: [Spam, spam]", "two or more labels that differ"),
        (TASK % "patterns: {p0: '{text}'}", "tasks.t.patterns.p0.template: The pattern '{text}' has {mask} 0 times"),
        (TASK % "patterns: {'../p': '{text}{mask}'}", "'../p' cannot be a name"),
        ("tasks: {'a;b': {}}", "'a;b' cannot be a name"),
        (GRID % "languages: [no]", "experiments.e.languages: YAML read this as False"),
        (GRID % "languages: [xx]", "has no test set in 'xx'"),
        (GRID % "patterns: [p9]", "has no pattern 'p9'"),
        (GRID % "methods: [parc]", "experiments.e.methods: Unknown method 'parc'"),
        (GRID % "k: [0]", "experiments.e.k: Input should be greater than or equal to 1"),
        (GRID % "k: [5000]", "less than or equal to 1000"),
        (GRID % "sources: [fr]", "needs a pool in fr"),
        (GRID % "models: [./nowhere]", "folder ./nowhere does not exist"),
        (GRID % "k: 1" + "\nmirror: nowhere", "mirror: the folder nowhere does not exist"),
        ("experiments: {e: [paper, e]}", "includes itself"),
        ("experiments: {e: {tasks: [t]}}\n" + TASK % "labels: [a, b]", "sw.csv does not exist"),
        (GRID % "temperature: 3", "experiments.e.temperature: unknown key"),
        ("experiments: {e: {task: [amazon]}}", "experiments.e.task: unknown key. Did you mean 'tasks'?"),
        (GRID % "methods: [nowhere:Vote]", "there is no nowhere.py beside the config"),
        (GRID % "epochs: true", "experiments.e.epochs: True is not a number"),
        ("translator: {url: 'http://127.0.0.1'}", "translator: give either `service` or `model`"),
    ],
)
def test_bad_configs_name_the_key_and_the_remedy(tmp_path, monkeypatch, text, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ParcError) as raised:
        plan_all({"run": "e"} | yaml.safe_load(text), "results/experiments/e/report.html")
    assert message in str(raised.value) and "\n" not in str(raised.value)


def test_a_users_file_adds_to_the_shipped_definitions():
    given = {"tasks": {"amazon": {"patterns": {"p9": "{mask} {text}"}}}, "experiments": {"effect-of-k": {"k": 2}}}
    config = load_config(given, "")
    assert len(config.tasks["amazon"].patterns) == 6
    assert [(grid.tasks, grid.k) for grid in config.experiments["effect-of-k"]] == [
        ([task], [2]) for task in ("amazon", "ag_news", "xnli")
    ]


def test_the_json_schema_is_current_and_takes_what_the_model_takes():
    assert (SHIPPED / "config.schema.json").read_text() == json_schema(), "run `make format`"
    schema = Draft202012Validator(json.loads(json_schema()))
    for name in ("config.yaml", "docs/samples.yaml"):
        schema.validate(yaml.safe_load((SHIPPED / name).read_text()))
    schema.validate(
        {name: yaml.safe_load((RESOURCES / f"{name}.yaml").read_text()) for name in ("tasks", "experiments")}
    )
    for grid in ({"method": ["vote"]}, {"methods": ["best"]}, {"k": [0]}, {"k": 0}, {"layout": ["other"]}):
        assert not schema.is_valid({"experiments": {"mine": grid}})
    assert schema.is_valid({"experiments": {"mine": {"methods": ["vote", "mine:Vote"], "temperature": 1}}})


def test_a_definition_of_the_users_is_not_changed_by_a_later_shipped_one_of_its_name():
    task = {"pool": {"en": "pool.csv"}, "test": {"sw": "sw.csv"}}
    grid = {"tasks": ["ner"]}
    own = {"tasks": {"ner": task, "amazon": task}, "experiments": {"realignment": grid, "conc": grid}}
    config = load_config(own, "config.yaml")
    assert (config.tasks["ner"].kind, config.tasks["ner"].dataset) == ("classification", None)
    assert [one.model_dump(exclude_defaults=True) for one in config.experiments["realignment"]] == [grid]
    assert config.tasks["amazon"].dataset == "amazon" and config.experiments["conc"][0].layout == ["authors"]

    changed = load_config({"experiments": {"realignment": {"sample": 9}}}, "config.yaml")
    assert [one.sample for one in changed.experiments["realignment"]] == [9] * 6
