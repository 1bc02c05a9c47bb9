"""The four jobs, each from a scene and settings to a Result. `api`, the panels and the workers call them."""
