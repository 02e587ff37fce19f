"""The methods. A method of your own needs only the names below; docs/extending.md has an example."""

from parc.methods.base import Method, Needs, Queries, State
from parc.methods.data import TrainingData
from parc.methods.retrieving import RetrievalParams
from parc.params import Params
from parc.tasks.base import Scores

__all__ = ["Method", "Needs", "Params", "Queries", "RetrievalParams", "Scores", "State", "TrainingData"]
