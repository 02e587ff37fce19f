"""The only code that knows devices, precision and batching.

`hub`, `hardware` and `tokens` import no torch, so a job whose answers are all cached starts quickly.
"""

# Part of every cache key. Raise it when a change moves the models' outputs; tests/test_golden.py says when.
NUMERICS = 1
