"""Questions about Blender's objects, actions and arrays that every other part asks. Nothing here changes the scene."""
