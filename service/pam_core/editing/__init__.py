"""Changes memories and mends documents, for the operations that share such work."""
