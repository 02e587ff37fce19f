"""Which models an objective can start from."""

from parc.errors import ParcError
from parc.models.hub import Model
from parc.models.hub.families import lacks_head, trainable_family
from parc.training.config import MASKED_LM, EncoderConfig


def check_base(base: Model, config: EncoderConfig) -> None:
    blocks = base.settings()[trainable_family(base).layers_key]
    if config.train_from > blocks:
        raise ParcError(f"{base.location} has {blocks} blocks, so none would be trained. Lower `freeze`.")
    if config.objective == MASKED_LM and lacks_head(base):
        raise ParcError(f"{base.location} has no masked-LM head to train. Use mbert or xlmr as the `base`, say.")
