"""What a run printed: figures, results and errors."""
