"""The options that mean the same in several commands."""

from pathlib import Path
from typing import Annotated

from typer import Option

Text = str | None
Texts = list[str] | None

Labels = Annotated[Texts, Option(metavar="A,B|FILE", help="The labels, or a file of labels and descriptions.")]
LabelsSheet = Annotated[Text, Option(metavar="S", help="The sheet of the --labels file.")]
TextBColumn = Annotated[Text, Option(metavar="NAME", help="The second text of a pair.")]
PoolTextColumn = Annotated[Text, Option(metavar="NAME", help="If the pool's differs from INPUT's.")]
PoolEncoding = Annotated[Text, Option(metavar="E", help="The pool's encoding.")]
PoolSheet = Annotated[Text, Option(metavar="S", help="The pool's sheet.")]
Dictionaries = Annotated[
    Texts, Option(metavar="FILE", help="Your own: an English `word` and its `translation`; repeatable.")
]
Bitexts = Annotated[
    Texts, Option(metavar="FILE", help="Sentence pairs: `text` in your language, `text_b` in English; repeatable.")
]
Mirror = Annotated[Path | None, Option(metavar="DIR", help="Local copies of the public data.")]
Precision = Annotated[str, Option(metavar="P", help="auto, fp32, bf16 or fp16.")]
Device = Annotated[str, Option(metavar="D", help="auto, cpu, cuda or mps.")]
