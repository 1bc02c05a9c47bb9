"""The Export panel, its operators, and Export on Save."""
