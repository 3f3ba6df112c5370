"""What simulated votes gain, and their time."""
