"""Where and why the model fails."""
