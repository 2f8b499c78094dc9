"""What the columns of a table or a data frame hold: numbers, categories, times, ids or text."""
