"""Does this device give the CPU's answers, and how quickly? Random weights stand in for the models."""
