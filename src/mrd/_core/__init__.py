"""What the whole library shares: checks on inputs, geometry, derivatives, memory, errors."""
