"""One module a stage of the workflow. Its `run` reads a job's inputs, calls the package, and writes the outputs."""
