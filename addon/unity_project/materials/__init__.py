"""Reads and writes what materials need in a project: `.mat` files, the `.meta` files of images, and remaps."""
