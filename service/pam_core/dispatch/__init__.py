"""Holds the table of operations, and runs a row of it on an upload."""
