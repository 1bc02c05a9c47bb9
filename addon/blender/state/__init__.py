"""The scene's context, its files, and putting back what a job disturbs."""
