"""PARC, and the baselines that prompt the same masked LM."""
