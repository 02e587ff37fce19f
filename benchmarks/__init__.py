"""Time PARC and its peers in one run, on the same inputs and threads. docs/performance.md has the results."""
