"""Animation as arrays: Blender's curves, Unity's playback, and plans for fixes."""
