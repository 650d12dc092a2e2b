"""Declares the rules for a signature (§18), apart from the check and its slow imports."""

from pam_core.reporting.rules import Rule

INVALID = Rule(
    "signature-invalid",
    "error",
    spec="18",
    summary="The signature does not verify.",
    hint="The store was changed after signing, or another payload was signed. Sign the RFC 8785 "
    "form of an object with checksum, export_id, export_date and owner_id.",
)
UNREADABLE = Rule(
    "signature-unreadable",
    "warning",
    spec="18",
    summary="The signature's key or value cannot be decoded, so nothing was verified.",
    hint="Write an Ed25519 key as Base58 or multibase, any other key as PEM or a JWK, and the "
    "value as base64url. Remove the signature if it is a placeholder.",
)
ENCODING = Rule(
    "signature-encoding",
    "warning",
    spec="18",
    summary="The signature verifies, but is written as DER in place of r and s.",
    hint="Write r and s side by side, at 32 bytes each for ES256 and 48 for ES384. In Node, pass "
    "dsaEncoding: 'ieee-p1363'.",
)
KEY = Rule(
    "signature-key",
    "warning",
    spec="18",
    summary="The signing key is not the owner's, or is too short for its algorithm.",
    hint="Sign with the key of owner.did. RS256, RS384 and RS512 need 2048, 3072 and 4096 bits.",
)
BEFORE_EXPORT = Rule(
    "signature-before-export",
    "error",
    spec="18.5",
    summary="signed_at is before export_date.",
    hint="Sign the store once the export is complete, and record that time.",
)
WITHOUT_CHECKSUM = Rule(
    "signature-without-checksum",
    "error",
    spec="18.3",
    summary="The store is signed, but has no integrity block for the signature to cover.",
    hint="Add the integrity block, and sign again.",
)
