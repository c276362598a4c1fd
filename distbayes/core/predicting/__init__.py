"""What a model can say about each row: its class, its probabilities, and why."""
