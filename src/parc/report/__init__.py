"""One HTML file for an experiment, with its tables and figures as files too."""
