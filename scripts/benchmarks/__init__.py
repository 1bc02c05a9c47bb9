"""One module for each part that is measured. Each has `run()`, which yields Figures."""
