"""The HTTP API. `server.run` starts it; `app.create_app` shows how its parts fit."""
