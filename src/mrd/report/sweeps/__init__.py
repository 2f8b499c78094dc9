"""Tables of a user's own sweep."""
