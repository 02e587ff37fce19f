"""From the config and a rule's wildcards to one job's settings. It imports no torch, and knows no order of jobs."""
