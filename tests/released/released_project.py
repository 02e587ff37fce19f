"""A user's folder whose config has every key of the release."""

from pathlib import Path

import released_data as data
import yaml
from project import Project, write_csv
from released_grid import BERT, RETRIEVER

EVERY_KEY = Path(__file__).with_name("every-key.yaml")
TABLES = ["metrics.tsv", "validation.tsv", "similarity.tsv", "encoders.tsv"]


def with_every_key(folder, url):
    project = Project(folder, BERT, RETRIEVER)
    project.config = yaml.safe_load(EVERY_KEY.read_text())
    project.config["translator"]["url"] = url
    (folder / "mirror").mkdir()
    data.write_files(folder)
    english = data.single_texts(6, 8)
    path = write_csv(folder / "english.csv", english, ["comment", "topic"])
    path.write_text(path.read_text("utf-8"), "utf-16")
    swahili = data.in_target_language(english)
    write_csv(folder / "swahili.csv", swahili)
    write_csv(folder / "references.csv", [(f"{text} sana", label) for text, label in swahili])
    return project
