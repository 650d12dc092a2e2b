"""Holds the one reader and the one checked writer of bundles."""
