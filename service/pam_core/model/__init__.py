"""The one typed conversation: conversion builds it, steps transform it, and exporters read it."""

from typing import Any

# A JSON object as it is written. Stores stay in this form, since a checksum covers their memories.
Json = dict[str, Any]
