"""Protocols, the fold runner, run records and the statistics drawn from them."""
