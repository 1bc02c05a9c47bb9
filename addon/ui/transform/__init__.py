"""The Transform panel."""
