"""Custom properties, in the types that FBX has."""

Properties = tuple[tuple[str, str | int | float | tuple[float, ...]], ...]
