"""The Workbench panel."""
