"""The papers' tables and figures: their rows, the paper's values, and the claims that they test."""
