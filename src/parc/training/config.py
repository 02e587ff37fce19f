"""The settings of training. A field that is added for fine-tuning reaches the grid, the command and the results."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from parc.params import InGrid, Internal, NoBoolean, Params

MAX_EPOCHS = 100
DROPOUT = 0.1
MASKED_LM = "masked-lm"
ROTATIONS = "head.rotations"  # in a checkpoint: one for each layer that an LSTM reads


class SeedParams(Params):
    seed: Annotated[int, Field(ge=0, lt=2**31), NoBoolean, InGrid("seeds")] = 0
    """Of fine-tuning and of random contexts."""


class SampleParams(SeedParams):
    examples: Annotated[int, Field(ge=2), NoBoolean] | None = None
    """Fine-tune on a stratified sample of so many pool rows. By default on all."""


class TrainingConfig(SampleParams):
    freeze: Annotated[int, Field(ge=0, le=1000), NoBoolean] = 6
    """How many blocks fine-tuning leaves as they are, beside the embeddings."""
    epochs: Annotated[int, Field(ge=1, le=MAX_EPOCHS), NoBoolean] = 3
    """Passes over the pool in fine-tuning."""
    batch: Annotated[int, Field(ge=1, le=4096), NoBoolean] = 32
    """Rows in a step of fine-tuning."""
    rate: Annotated[float, Field(ge=1e-6, le=1)] = 5e-5
    """The peak learning rate."""
    head: Annotated[Literal["first", "mask", "lstm"], Internal()] = "first"
    """Linear on the first token, the masked LM's own, or an LSTM on fixed layers."""
    dropout: Annotated[float, Internal()] = DROPOUT


class WordConfig(TrainingConfig):
    """For tagging words, with the thesis's defaults."""

    epochs: Annotated[int, Field(ge=1, le=MAX_EPOCHS), NoBoolean] = 5
    """Passes over the pool in fine-tuning."""
    rate: Annotated[float, Field(ge=1e-6, le=1)] = 2e-5
    """The encoder's peak learning rate."""
    depth: Annotated[int, Field(ge=1, le=1000), NoBoolean] | None = None
    """Tag words from the states after so many blocks, and leave out the rest."""


class Architecture(Params):
    """The size of a BERT to pretrain from scratch."""

    blocks: Annotated[int, Field(ge=1, le=48), NoBoolean]
    width: Annotated[int, Field(ge=1, le=4096), NoBoolean]
    heads: Annotated[int, Field(ge=1), NoBoolean]

    @model_validator(mode="after")
    def _heads_share_the_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"{self.heads} heads cannot share a width of {self.width}. Make it a multiple of `heads`")
        return self


class EncoderConfig(Params):
    """For training an encoder itself, with no task."""

    objective: Literal["masked-lm", "l2", "weak-contrastive", "strong-contrastive"]
    """masked-lm learns from text. The others pull words and their translations together."""
    freeze: Annotated[int, Field(ge=0, le=1000), NoBoolean] | None = None
    """Leave the embeddings and so many blocks as they are. By default everything is trained."""
    epochs: Annotated[int, Field(ge=1, le=MAX_EPOCHS), NoBoolean] = 3
    """Passes over the data."""
    batch: Annotated[int, Field(ge=1, le=4096), NoBoolean] = 32
    """Texts, or pairs of texts, in a step."""
    rate: Annotated[float, Field(ge=1e-6, le=1), NoBoolean] = 5e-5
    """The peak learning rate."""
    seed: Annotated[int, Field(ge=0, lt=2**31), NoBoolean] = 0
    vocabulary: Annotated[int, Field(ge=0, le=100_000), NoBoolean] = 0
    """For masked-lm: add up to so many tokens, for the characters of the text that the tokenizer lacks."""
    length: Annotated[int, Field(ge=16, le=512), NoBoolean] = 128
    """For masked-lm: texts are cut into passages of so many tokens. A model from scratch reads no more at a time."""
    sampling: Annotated[float, Field(ge=0, le=1), NoBoolean] = 1.0
    """For masked-lm: each source of text is drawn in proportion to its size to this power."""
    penalty: Annotated[float, Field(ge=0, le=1e6), NoBoolean] = 1.0
    """For alignment: the weight of the squared distance from the base's parameters."""

    anchors: Literal["all", "punctuation", "none"] = "all"
    """With second_text: the tokens that both languages have one embedding for. Punctuation includes digits."""
    switched: Annotated[float, Field(ge=0, le=0.5), NoBoolean] = 0.0
    """With second_text: the share of tokens that take the other language's embedding, as a dictionary would."""
    separate_embeddings: bool = False
    """With second_text: whether each language has its own embeddings and softmax, with even its own special tokens."""
    separate_blocks: Annotated[int, Field(ge=0, le=48), NoBoolean] = 0
    """With second_text: how many of the lowest blocks each language has for itself."""

    @property
    def train_from(self) -> int:
        """The first layer that is trained: 0 for the embeddings, 1 for block 1."""
        return 0 if self.freeze is None else self.freeze + 1
