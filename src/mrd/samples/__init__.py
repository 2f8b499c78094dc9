"""Two samples in users' files: reading them, and telling what `compare` found."""
