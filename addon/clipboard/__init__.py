"""Unity's values as text, both ways."""
