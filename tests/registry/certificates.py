"""A certificate authority of a test's own."""

from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM
YESTERDAY, TOMORROW = (datetime.now(UTC) + timedelta(days) for days in (-1, 1))


class Certificate:
    """For the host `name`. Without an `issuer`, it is an authority."""

    def __init__(self, name, issuer=None):
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.name = x509.Name.from_rfc4514_string(f"CN={name}")
        self.serial = x509.random_serial_number()
        signer = issuer or self
        draft = x509.CertificateBuilder(
            signer.name, self.name, self.key.public_key(), self.serial, YESTERDAY, TOMORROW
        )
        draft = draft.add_extension(x509.BasicConstraints(issuer is None, None), critical=True)
        draft = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
        self.pem = draft.sign(signer.key, hashes.SHA256()).public_bytes(PEM)

    def key_pem(self, password=None):
        lock = serialization.BestAvailableEncryption(password) if password else serialization.NoEncryption()
        return self.key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, lock)

    def revoke(self, *certificates):
        """Gives the list."""
        revoked = [x509.RevokedCertificateBuilder(each.serial, YESTERDAY).build() for each in certificates]
        draft = x509.CertificateRevocationListBuilder(self.name, YESTERDAY, TOMORROW, [], revoked)
        return draft.sign(self.key, hashes.SHA256()).public_bytes(PEM)
