"""`python -m pam_service.api.openapi > openapi/openapi.json` writes the committed document."""

import sys

from pam_service.api.openapi.document import build_document, encode_document
from pam_service.api.routes import DOCUMENTED_ROUTES

sys.stdout.buffer.write(encode_document(build_document(DOCUMENTED_ROUTES)))
