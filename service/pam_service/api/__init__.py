"""The HTTP API. `server.py` puts its parts together and runs it."""
