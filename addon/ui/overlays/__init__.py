"""The viewport's overlays and their panel."""
