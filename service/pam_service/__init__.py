"""The HTTP service, its jobs and the command line."""
