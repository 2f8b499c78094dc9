"""Rows that are not independent: copies, the rows of one subject, and rows in a series."""
