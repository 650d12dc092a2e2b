"""Lists every validation rule, in the order in which a file meets them."""

from pam_core.documents import decoding, kinds, reading, syntax_errors
from pam_core.reporting.rules import declared_in
from pam_core.validation import facts, pipeline, rules
from pam_core.validation.rules import (
    bundle,
    conversation,
    embeddings,
    hashes,
    lifecycle,
    references,
    schema,
    sdk_form,
    signature,
)

RULES = declared_in(
    *(pipeline, syntax_errors, reading, decoding, kinds, schema),
    *(hashes, facts, references, lifecycle, signature),
    *(conversation, embeddings, bundle, sdk_form, rules),
)
