"""The settings of a fine-tuning run. A field that is added here reaches the grid, the command and the results."""

from typing import Annotated, Literal

from pydantic import Field

from parc.params import InGrid, Internal, NoBoolean, Params

MAX_EPOCHS = 100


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
    dropout: Annotated[float, Internal()] = 0.1


class WordConfig(TrainingConfig):
    """For tagging words, with the thesis's defaults."""

    epochs: Annotated[int, Field(ge=1, le=MAX_EPOCHS), NoBoolean] = 5
    """Passes over the pool in fine-tuning."""
    rate: Annotated[float, Field(ge=1e-6, le=1)] = 2e-5
    """The encoder's peak learning rate."""
    depth: Annotated[int, Field(ge=1, le=1000), NoBoolean] | None = None
    """Tag words from the states after so many blocks, and leave out the rest."""
