"""Turns the surface of a material into the values and images that an FBX or one of Unity's shaders takes."""
