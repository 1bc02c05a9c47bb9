"""What a Unity project holds about a model: its `.meta`, file IDs and references."""
