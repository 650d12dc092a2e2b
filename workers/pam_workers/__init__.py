"""The RQ worker, its tasks and the sweeper."""
