"""The papers' experiments. A large one is a package, with its loop in task.py."""
