"""Writes the key that signs the stored fixtures. Its seed is all zeros, so it protects nothing."""

import sys
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


def write(path: Path) -> None:
    key = Ed25519PrivateKey.from_private_bytes(bytes(32))
    path.touch(0o600)
    path.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
