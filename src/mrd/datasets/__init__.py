"""The published and the generated data sets, one a file: where each is, and how it is read."""
