"""What the overlay As in Unity shows: the exported meshes, and how far they are from Blender's."""
