"""The release's number, which reports state. The manifest and pyproject.toml hold the same."""

VERSION = "1.1.0"
