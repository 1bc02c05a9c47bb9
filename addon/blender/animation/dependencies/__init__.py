"""What moves what, read without playing the scene."""
