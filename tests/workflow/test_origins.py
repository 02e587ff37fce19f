import pytest

from parc.config.schema import Config, Task
from parc.workflow.planning.origins import Origins


@pytest.mark.parametrize("dataset", ["afrisenti", "afrisenti-dev", "masakhanews", "masakhanews-dev"])
def test_natively_written_sets_share_no_ids(dataset):
    origins = Origins(Config.model_construct(), Task.model_construct(dataset=dataset))
    first, second, *_ = origins.test_languages
    assert not origins.share_ids("test", first, second)
    assert not origins.share_ids("test", first, "en")
