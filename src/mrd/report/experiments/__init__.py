"""Each experiment's table: its rows, the paper's values, and the claims that it tests."""
