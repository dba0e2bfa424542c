"""What a sweep or a search of toggles has found: each flag's effect, and the set to ship."""
