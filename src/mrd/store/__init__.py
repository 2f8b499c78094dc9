"""What lives on disk: atomic files, records, progress, checkpoints and the cache."""
