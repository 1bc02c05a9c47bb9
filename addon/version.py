"""The release's number, which reports state. The manifest and pyproject.toml hold the same."""

VERSION = "2.0.0"
