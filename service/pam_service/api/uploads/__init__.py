"""Reads a POST's body, and hands it to a helper or a job."""
