"""Runs the schema pass and the rules, over single documents and whole bundles."""
