import base64
import json
from functools import cache

import base58
import pytest
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric import ec, ed448, ed25519, rsa

from pam_core.errors import UnusableKey
from pam_core.spec.integrity import seal
from pam_core.spec.signing import ALGORITHMS, KeySigner, load_signer
from pam_core.spec.signing.keys import write_public_key
from tests.support.validation import ABSENT, changed, faults, store, validate

INVALID = "signature-invalid /signature/value"


@cache
def key_for(algorithm):
    if algorithm.startswith("RS"):
        return rsa.generate_private_key(65537, 2048 if algorithm == "RS256" else 4096)
    if algorithm.startswith("ES"):
        return ec.generate_private_key(ec.SECP256R1() if algorithm == "ES256" else ec.SECP384R1())
    return ed25519.Ed25519PrivateKey.generate()


def saved(key, encoding=forms.Encoding.PEM, form=forms.PrivateFormat.PKCS8, password=None):
    lock = forms.BestAvailableEncryption(password) if password else forms.NoEncryption()
    return key.private_bytes(encoding, form, lock)


@cache
def signer_for(algorithm):
    return load_signer(saved(key_for(algorithm)), algorithm)


def signed(algorithm, changes=None):
    return store(changes, signer=signer_for(algorithm))


def outcome(document):
    report = validate(document)
    return report.summary.signature, *faults(report)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_what_is_signed_verifies_until_it_is_changed(algorithm):
    document = signed(algorithm, {"export_id": ABSENT, "export_date": ABSENT})

    assert outcome(document) == ("verified",)
    assert outcome(changed(document, {"export_id": "another"})) == ("invalid", INVALID)


def test_an_export_dated_in_the_future_is_not_signed_before_it():
    assert outcome(signed("Ed25519", {"export_date": "2999-01-01T00:00:00Z"})) == ("verified",)


def test_changed_memories_are_not_covered_whether_or_not_the_checksum_follows():
    document = changed(signed("Ed25519"), {"memories/0/tags": ["forged"]})
    assert outcome(document) == ("invalid", "integrity-checksum /integrity/checksum", INVALID)

    seal(document)
    assert outcome(document) == ("invalid", INVALID)


def test_shallow_validation_leaves_the_signature_unchecked():
    assert validate(signed("Ed25519"), deep=False).summary.signature == "unchecked"


def test_an_rsa_key_may_be_a_jwk():
    modulus = key_for("RS256").public_key().public_numbers().n.to_bytes(256)
    jwk = json.dumps({"kty": "RSA", "n": base64.urlsafe_b64encode(modulus).decode(), "e": "AQAB"})

    assert outcome(changed(signed("RS256"), {"signature/public_key": jwk})) == ("verified",)


@pytest.mark.parametrize(
    "key", ["z6Mk", "not base58", "{}", '{"kty":"EC","crv":"P-256"}', "-----BEGIN PUBLIC KEY-----"]
)
def test_an_unreadable_key_is_a_warning(key):
    document = changed(signed("ES256"), {"signature/public_key": key})

    assert outcome(document) == ("unreadable", "signature-unreadable /signature/public_key")


@pytest.mark.parametrize(("made", "claimed"), [("ES256", "ES384"), ("RS256", "ES256")])
def test_a_key_must_fit_the_algorithm(made, claimed):
    assert outcome(changed(signed(made), {"signature/algorithm": claimed})) == ("invalid", INVALID)


def test_a_short_rsa_key_verifies_with_a_warning():
    document = store(signer=KeySigner(key_for("RS256"), ALGORITHMS["RS384"], None))

    assert outcome(document) == ("verified", "signature-key /signature/public_key")


def test_the_key_and_its_id_are_held_against_the_owners_did():
    did = "did:key:" + write_public_key(key_for("Ed25519").public_key())
    document = signed("Ed25519", {"owner/did": did})
    assert outcome(changed(document, {"signature/key_id": f"{did}#key"})) == ("verified",)

    changed(document, {"signature/key_id": f"{did}x#key"})
    assert outcome(document) == ("verified", "signature-key /signature/key_id")

    document = changed(signed("ES256"), {"owner/did": did})
    assert outcome(document) == ("verified", "signature-key /signature/public_key")
    with pytest.raises(UnusableKey):
        signed("ES256", {"owner/did": did})


def test_a_did_key_may_hold_an_ec_key():
    point = (
        key_for("ES256")
        .public_key()
        .public_bytes(forms.Encoding.X962, forms.PublicFormat.CompressedPoint)
    )
    did = "did:key:z" + base58.b58encode(b"\x80\x24" + point).decode()

    assert outcome(signed("ES256", {"owner/did": did})) == ("verified",)


def test_keys_load_from_der_openssh_and_encrypted_pem():
    key = key_for("ES384")
    for data, password in [
        (saved(key, forms.Encoding.DER), None),
        (saved(key, form=forms.PrivateFormat.OpenSSH), None),
        (saved(key, password=b"secret"), "secret"),
    ]:
        document = store(signer=load_signer(data, password=password))

        assert document["signature"]["algorithm"] == "ES384"
        assert outcome(document) == ("verified",)


def test_unusable_keys_are_refused():
    locked = saved(key_for("Ed25519"), password=b"secret")
    for arguments in [
        (b"not a key",),
        (write_public_key(key_for("ES256").public_key()).encode(),),
        (saved(ed448.Ed448PrivateKey.generate()),),
        (saved(ec.generate_private_key(ec.SECP521R1())),),
        (saved(key_for("ES256")), "ES384"),
        (saved(key_for("RS256")), "RS512"),
        (locked,),
        (locked, None, None, "wrong"),
    ]:
        with pytest.raises(UnusableKey):
            load_signer(*arguments)


@pytest.mark.parametrize("algorithm", ["Ed25519", "ES256", "RS256"])
def test_a_value_that_is_cut_short_is_invalid(algorithm):
    document = signed(algorithm)
    cut = changed(document, {"signature/value": document["signature"]["value"][:40]})

    assert outcome(cut) == ("invalid", INVALID)


def test_another_rsa_key_is_invalid_whatever_its_size():
    other = write_public_key(key_for("RS512").public_key())
    document = changed(signed("RS256"), {"signature/public_key": other})

    assert outcome(document) == ("invalid", INVALID)


@pytest.mark.parametrize("algorithm", ["Ed25519", "ES256", "ES384", "RS256"])
def test_a_value_is_written_with_padding_and_read_either_way(algorithm):
    document = store(signer=load_signer(saved(key_for(algorithm))))
    value = document["signature"]["value"]

    assert base64.urlsafe_b64encode(base64.urlsafe_b64decode(value)).decode() == value
    assert outcome(document) == ("verified",)
    document["signature"]["value"] = value.rstrip("=")
    assert outcome(document) == ("verified",)


@pytest.mark.parametrize("form", [forms.PrivateFormat.OpenSSH, forms.PrivateFormat.PKCS8])
def test_an_encrypted_key_signs_or_is_refused_for_the_true_cause(form):
    key = key_for("Ed25519")
    locked = saved(key, form=form, password=b"secret")
    public = key.public_key().public_bytes(forms.Encoding.OpenSSH, forms.PublicFormat.OpenSSH)

    assert outcome(store(signer=load_signer(locked, password="secret"))) == ("verified",)
    for data, password, cause in [
        (locked, "other", "^The password is wrong"),
        (locked, None, "Give its password"),
        (locked[:100], "secret", "^This is not a private key"),
        (public, "secret", "public key"),
    ]:
        with pytest.raises(UnusableKey, match=cause):
            load_signer(data, password=password)
