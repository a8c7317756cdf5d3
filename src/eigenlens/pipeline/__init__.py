"""A table's way to its scores: decided in `plan`, held by `fitted`, and saved by `model_file`."""
