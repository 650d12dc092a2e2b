"""The OpenAPI 3.1 document, made from the routes and the msgspec types.

Litestar's own generator drops docstrings and constraints and cannot describe a streamed upload.
"""
