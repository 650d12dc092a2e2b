"""Merge: incremental exports onto their base, and full stores and bundles into one."""

from pam_core.operations.merge.pipeline import merge, run

__all__ = ["merge", "run"]
