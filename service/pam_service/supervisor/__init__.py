"""What `pam-service serve` does: run a private Redis, the workers and the API as one service."""
