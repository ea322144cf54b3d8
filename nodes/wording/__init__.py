"""Putting rows into the catalogue's words. Every amount, id and date in a reply comes through here."""
