"""Seeded inputs. Each function writes `count` records to a path."""
