"""Readers of users' own files: tables, documents, point sets, images and word vectors."""
