"""The one training loop, its settings, and the objectives and heads that it is given."""
