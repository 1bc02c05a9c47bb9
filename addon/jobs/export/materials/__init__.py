"""Writes what the materials of an export need: images, `.mat` files and remaps, and the FBX's own materials."""
