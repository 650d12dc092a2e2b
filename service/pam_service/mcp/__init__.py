"""Lets an assistant read a person's history, and add to it, over MCP."""
