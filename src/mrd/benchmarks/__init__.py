"""Our own experiments, beyond the papers. They run as tasks do."""
