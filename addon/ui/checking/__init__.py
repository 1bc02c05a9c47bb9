"""The current findings, and the live check that keeps them up to date."""
