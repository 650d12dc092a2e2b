"""Runs a private Redis, the workers and the API as one service, for `pam-service serve`."""
