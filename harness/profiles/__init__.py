"""Two variants' profiles, how they are stored, and which functions they blame for a change."""
