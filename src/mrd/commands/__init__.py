"""The commands: arguments in, one call, words out."""
