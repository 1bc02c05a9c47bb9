"""The prefab variant that adds colliders to a model."""
