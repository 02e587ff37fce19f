"""Write recorded/ with release 0.1.0. With commit 9f5e30f checked out in OLD, run from this repository's root:

PYTHONPATH=OLD/src:tests python tests/released/record.py
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import polars as pl
import released_data as data
import tiny
import yaml
from project import write_csv
from released_files import PLACEHOLDER, relocate
from released_grid import BERT, PREDICTIONS, RECORDED, RETRIEVER, XLMR, every_method
from released_project import EVERY_KEY, TABLES, with_every_key
from servers import page, serving

import parc
from parc.config import schema

RELEASE = Path(parc.__file__).resolve().parents[2]
CHECKPOINT = "checkpoint.safetensors"
PROMPT = {"model": BERT, "pattern": data.PATTERN, "verbalizer": data.WORDS}
NUMBERS = {"health": 10, "money": 2, "sport": -1}  # in another order as text
NEAR_TWINS = {"health": "1", "money": "1.0", "sport": "2"}


def main():
    if not (RELEASE / "src/parc/classifier/labeller.py").exists():
        sys.exit(f"{RELEASE} is not release 0.1.0.\n{__doc__}")
    os.environ["OMP_NUM_THREADS"] = "1"
    check_every_key()
    shutil.rmtree(RECORDED, ignore_errors=True)
    tiny.save_model(RECORDED / BERT)
    tiny.save_model(RECORDED / XLMR, "xlm-roberta")
    tiny.save_retriever(RECORDED / RETRIEVER)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary).resolve()
        record_predictions(scratch / "methods")
        for name in ("project", "saved"):
            copy_models(scratch / "methods", scratch / name)
        record_project(scratch / "project")
        record_classifiers(scratch / "saved")


def check_every_key():
    def keys_in(value):
        if isinstance(value, dict):
            return {*value, *keys_in(list(value.values()))}
        if isinstance(value, list):
            return {key for item in value for key in keys_in(item)}
        return set()

    known = {key for section in schema.Section.__subclasses__() for key in section.model_fields}
    if missing := known - keys_in(yaml.safe_load(EVERY_KEY.read_text())):
        sys.exit(f"{EVERY_KEY} lacks {sorted(missing)}.")


def record_predictions(folder):
    project = every_method(folder)
    project.root = RELEASE
    project.run()
    shutil.copy(project.path("predictions.parquet"), PREDICTIONS)


def copy_models(source, folder):
    """With the checkpoint that `weights: finetuned` left there."""
    shutil.copytree(source / "models", folder / "models")
    (checkpoint,) = source.glob("results/fits/topics/pattern/*.safetensors")
    shutil.copy(checkpoint, folder / CHECKPOINT)
    relocate(folder, str(source), str(folder))


def record_project(folder):
    with serving(lambda fields: page(data.translated(fields["q"]))) as server:
        project = with_every_key(folder, server.url)
        project.root = RELEASE
        # The report is large, and nothing reads an old one.
        project.start = [*project.start, *(f"results/experiments/mine/{table}" for table in TABLES)]
        project.run(target=None)
    shutil.rmtree(folder / "results/cache/states")  # large, and read only in training
    keep(folder, "project", ["results", "kept", CHECKPOINT])


def record_classifiers(folder):
    data.write_files(folder)
    with chdir(folder):
        save_from_python()
        save_from_command()
        answers = {path.name: answers_of(path) for path in sorted(Path("classifiers").iterdir())}
    keep(folder, "saved", ["classifiers", CHECKPOINT])
    (RECORDED / "answers.json").write_text(json.dumps(answers) + "\n")


def save_from_python():
    def save(name, method, rows=data.POOL, labels=None, bitext=None, **settings):
        classifier = parc.Classifier(method, retriever=RETRIEVER, precision="fp32", cache=False, **settings)
        classifier.fit(data.texts_of(rows), labels or data.labels_of(rows), bitext=bitext)
        classifier.save(f"classifiers/python-{name}")

    save("auto", "auto")
    save("auto-pairs", "auto", data.SMALL_PAIR_POOL)
    save("auto-tuned-pairs", "auto", data.PAIR_POOL)
    save("integers", "probe", labels=[NUMBERS[label] for _, label in data.POOL])
    save("vote-bitext", "vote", bitext=data.BITEXT)
    save("parc-unlabeled", "parc-unlabeled", k=2, **PROMPT)
    save("checkpoint", "conc-labeled", **PROMPT | {"model": CHECKPOINT})
    save("random", "random", seed=1, **PROMPT)
    save("finetune", "finetune", model=BERT, freeze=1, epochs=2, seed=1)
    save("feature-based", "feature-based", model=BERT)
    described = parc.Classifier(labels=data.DESCRIPTIONS, retriever=RETRIEVER, precision="fp32", cache=False)
    described.fit().save("classifiers/python-described")


def save_from_command():
    def save(name, *options):
        command = [sys.executable, "-m", "parc", "classify", "test.csv", "-o", "out.csv", "--ignore-gold"]
        command += ["--precision", "fp32", "--no-cache", "--save", f"classifiers/command-{name}"]
        subprocess.run([*command, *options], check=True, env=os.environ | {"PYTHONPATH": str(RELEASE / "src")})

    for name, names in {"integers": NUMBERS, "near-twins": NEAR_TWINS}.items():
        write_csv(Path(f"{name}.csv"), [(text, names[label]) for text, label in data.POOL])
        save(name, "--pool", f"{name}.csv", "--retriever", RETRIEVER)
    pl.read_csv("pool.csv").select("text").write_csv("unlabelled.csv")
    save("auto-unlabeled", "--pool", "unlabelled.csv", "--labels", "sport,health,money", "--retriever", RETRIEVER)
    save("finetune", "--pool", "pool.csv", "--method", "finetune", "--model", XLMR, "--freeze", "1")
    prompt = ["--model", XLMR, "--retriever", "pooling", "--pattern", data.PATTERN, "--verbalizer", "sport=Sports"]
    save("parc-labeled", "--pool", "pool.csv", "--method", "parc-labeled", "--bitext", "bitext.csv", *prompt)


def answers_of(folder):
    classifier = parc.Classifier.load(folder, precision="fp32", cache=False)
    texts = data.texts_of(data.PAIR_TEST if "pairs" in folder.name else data.TEST)
    return {
        "classes": classifier.classes_.tolist(),
        "predictions": classifier.predict(texts).tolist(),
        "probabilities": classifier.predict_proba(texts).round(7).tolist(),
    }


def keep(folder, name, parts):
    kept = RECORDED / name
    kept.mkdir()
    for part in parts:
        if (folder / part).is_dir():
            shutil.copytree(folder / part, kept / part, ignore=shutil.ignore_patterns(".*"))  # locks
        else:
            shutil.copy(folder / part, kept / part)
    relocate(kept, str(folder), PLACEHOLDER)


if __name__ == "__main__":
    main()
