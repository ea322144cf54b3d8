"""The reply catalogues, and putting rows into words."""
