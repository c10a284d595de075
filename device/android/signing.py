"""The user's signing key, and APK Signature Scheme v2."""

import hashlib
import io
import os
import struct
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import platformdirs
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
    load_pem_private_key,
)

from device.errors import UserError

_SCHEME_V2 = 0x7109871A
# Of the scheme's algorithms this one has no random input, so the same contents give the same APK.
_RSA_PKCS1_SHA256 = struct.pack("<I", 0x0103)
_DIGEST_CHUNK = 1 << 20
_END_RECORD_BYTES = 22
_DIRECTORY_OFFSET = slice(16, 20)


@dataclass(frozen=True)
class SigningKey:
    private: rsa.RSAPrivateKey
    certificate: x509.Certificate

    @staticmethod
    def generate() -> SigningKey:
        """Anyone given an APK can read its certificate, so it names nobody and no date of making."""
        private = rsa.generate_private_key(65537, 2048)
        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Splatscope user")])
        start, end = datetime(2020, 1, 1, tzinfo=UTC), datetime(2120, 1, 1, tzinfo=UTC)
        builder = x509.CertificateBuilder(
            name, name, private.public_key(), x509.random_serial_number(), start, end
        )
        return SigningKey(private, builder.sign(private, hashes.SHA256()))

    def pem(self) -> bytes:
        private = self.private.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        return private + self.certificate.public_bytes(Encoding.PEM)


def key_path() -> Path:
    return platformdirs.user_config_path("splatscope", appauthor=False) / "signing-key.pem"


def user_key() -> SigningKey:
    """The one key of this user, made on first use. Android refuses an update signed with another."""
    path = key_path()
    if not path.exists():
        _create(path)
    pem = path.read_bytes()
    try:
        private, certificate = load_pem_private_key(pem, None), x509.load_pem_x509_certificate(pem)
        if isinstance(private, rsa.RSAPrivateKey) and private.public_key() == certificate.public_key():
            return SigningKey(private, certificate)
    except ValueError, TypeError:
        pass
    raise UserError(
        f"{path} does not hold an unencrypted RSA key and its certificate. Restore it from a backup, or "
        "delete it to have a new one made; apps signed with the old key must then be uninstalled."
    )


def _create(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, partial = tempfile.mkstemp(dir=path.parent)  # readable by its owner only
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(SigningKey.generate().pem())
            file.flush()
            os.fsync(descriptor)
        # Unlike a rename, a link cannot replace the key that another process has just made and used.
        with suppress(FileExistsError):
            os.link(partial, path)
    finally:
        Path(partial).unlink()


def _sized(*parts: bytes) -> bytes:
    data = b"".join(parts)
    return struct.pack("<I", len(data)) + data


def _digest(*sections: memoryview | bytes) -> bytes:
    digests = []
    for section in sections:
        for start in range(0, len(section), _DIGEST_CHUNK):
            chunk = section[start : start + _DIGEST_CHUNK]
            digests.append(hashlib.sha256(b"\xa5" + struct.pack("<I", len(chunk)) + chunk).digest())
    return hashlib.sha256(b"\x5a" + struct.pack("<I", len(digests)) + b"".join(digests)).digest()


def _signing_block(digest: bytes, key: SigningKey) -> bytes:
    digests = _sized(_sized(_RSA_PKCS1_SHA256, _sized(digest)))
    signed = digests + _sized(_sized(key.certificate.public_bytes(Encoding.DER))) + _sized()
    signature = key.private.sign(signed, padding.PKCS1v15(), hashes.SHA256())
    public = key.private.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    signer = _sized(_sized(signed), _sized(_sized(_RSA_PKCS1_SHA256, _sized(signature))), _sized(public))
    pair = struct.pack("<I", _SCHEME_V2) + _sized(signer)
    size = struct.pack("<Q", 8 + len(pair) + 24)
    return size + struct.pack("<Q", len(pair)) + pair + size + b"APK Sig Block 42"


def sign(archive: io.BytesIO, key: SigningKey) -> None:
    """Put a signing block before the central directory of a ZIP that has no comment and is not ZIP64."""
    with archive.getbuffer() as contents:
        end = bytearray(contents[-_END_RECORD_BYTES:])
        offset = int.from_bytes(end[_DIRECTORY_OFFSET], "little")
        directory = bytes(contents[offset:-_END_RECORD_BYTES])
        block = _signing_block(_digest(contents[:offset], directory, bytes(end)), key)
    end[_DIRECTORY_OFFSET] = struct.pack("<I", offset + len(block))
    archive.seek(offset)
    archive.write(block + directory + end)
