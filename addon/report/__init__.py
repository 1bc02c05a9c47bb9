"""Results as text. No bpy."""
