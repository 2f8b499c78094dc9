"""Each table of the two papers: its rows, its published values, its protocol and its claims."""
