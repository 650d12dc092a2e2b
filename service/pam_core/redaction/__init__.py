"""Finds and replaces words, e-mail addresses, phone numbers, cards and secrets in a text."""

from pam_core.redaction.redactor import MARK, SECRETS, Redactor

__all__ = ["MARK", "SECRETS", "Redactor"]
