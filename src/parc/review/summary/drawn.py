"""Which answers are a random sample of a labelled file. No other answer enters an estimate."""

from dataclasses import dataclass

import polars as pl

from parc.errors import ParcError
from parc.review.answers import RANDOM, TEACH, drawn_texts, in_answer_order
from parc.review.labelled import Labelled

FEWEST_FOUND = 0.5  # of a table's rows, in the file that it is said to be a sample of


@dataclass(frozen=True)
class LeftOut:
    """How many answers are in no estimate, by the reason."""

    teach: int = 0
    other_file: int = 0  # they were drawn from other rows
    not_found: int = 0  # the user says that they were drawn from these, which lack their texts


class Answers:
    def __init__(self, rows: pl.DataFrame, vouched: bool) -> None:
        """`rows` are from `read_answers`. If `vouched`, those that no review drew are a random sample all the same."""
        self._rows = rows
        self._of_reviews = drawn_texts(rows)
        is_of_a_review = pl.col("drawn_from").is_not_null() & pl.col("keys").is_not_null()
        is_random = pl.col("sample").eq_missing(RANDOM)
        self._of_tables = rows.filter(pl.col("sample").ne_missing(TEACH), ~(is_random & is_of_a_review))
        unmarked = rows.filter(pl.col("drawn_from").is_not_null(), pl.col("sample").is_null())
        if len(unmarked):
            raise ParcError(
                f"{unmarked['source'][0]} comes from parc review, but its column `sample` no longer says which rows "
                "are the random ones. Give the file as the speaker sent it."
            )
        if len(self._of_tables) and not vouched:
            raise ParcError(
                f"{self._of_tables['source'][0]} has rows that parc review did not draw, and only a random sample can "
                "correct the shares. If they were drawn at random from all the rows, add --random. "
                "If not, leave the file out, and draw a sample with parc review."
            )

    @property
    def has_tables(self) -> bool:
        return bool(len(self._of_tables))

    @property
    def answered_keys(self) -> pl.Series:
        return self._rows.drop_nulls("label")["key"]

    @property
    def drawn_keys(self) -> pl.Series:
        """From whichever file, as this one's identity is known only once it has been read."""
        return pl.concat([self._of_reviews["key"], self._of_tables["key"]])

    def sample(self, labelled: Labelled, found: pl.Series) -> tuple[pl.DataFrame, LeftOut]:
        """Each drawn text's `key` and latest `label`, which is null if it has none. The file has the keys `found`."""
        in_file = found.to_frame("key").unique()
        vouched = self._of_tables.filter(pl.col("drawn_from").fill_null(labelled.identity) == labelled.identity)
        of_tables = vouched.join(in_file, on="key", how="semi")
        for source, given in vouched.group_by("source", maintain_order=True).len().rows():
            matched = len(of_tables.filter(source=source))
            if matched < FEWEST_FOUND * given:  # those found would be the texts that every file has
                raise ParcError(
                    f"Only {matched:,} of the {given:,} texts of {source} are in {labelled.file.name}, so it is no "
                    "sample of that file. Give only the rows that were drawn from it, with their texts unchanged."
                )
        of_review = self._of_reviews.filter(drawn_from=labelled.identity).join(in_file, on="key", how="semi")
        keys = pl.concat([of_review.select("key"), of_tables.select("key")]).unique().sort("key")
        unused = self._rows.drop_nulls("label").join(keys, on="key", how="anti").unique("key", keep="last")
        not_found = unused.join(vouched, on="key", how="semi")
        teach = unused.join(not_found, on="key", how="anti").filter(sample=TEACH)
        left_out = LeftOut(len(teach), len(unused) - len(teach) - len(not_found), len(not_found))
        return keys.join(self._labels(labelled, keys), on="key", how="left", maintain_order="left"), left_out

    def _labels(self, labelled: Labelled, keys: pl.DataFrame) -> pl.DataFrame:
        """Only these are spelt, so that a label which another file's rows had does not become one of this file's."""
        answers = in_answer_order(self._rows).join(keys, on="key", how="semi", maintain_order="left")
        latest = answers.unique("key", keep="last", maintain_order=True)
        parts = [
            part.select("key", label=labelled.codebook.spell_answers(part, str(source)))
            for (source,), part in latest.group_by("source", maintain_order=True)
        ]
        return pl.concat([latest.select("key", "label").clear(), *parts])
