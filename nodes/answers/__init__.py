"""Answers to questions. They change no order, though some open a case."""
