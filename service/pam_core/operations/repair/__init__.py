"""Makes a store or bundle that was edited by hand valid again."""

from pam_core.operations.repair.pipeline import run

__all__ = ["run"]
