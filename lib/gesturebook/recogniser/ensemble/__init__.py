"""The default recogniser: which experts it consults, and how much each counts."""
