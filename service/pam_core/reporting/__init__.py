"""Defines what goes into a report: rules, their findings, and changes."""
