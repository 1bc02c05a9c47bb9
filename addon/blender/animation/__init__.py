"""Actions, clips and sampling frames."""
