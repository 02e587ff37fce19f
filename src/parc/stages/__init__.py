"""One module a stage of the workflow: read a job's inputs, call the package, write its output."""
