"""Which addresses may be called. No test here makes a connection."""

from ipaddress import ip_address, ip_network

import pytest

from jobcompat.errors import InvalidInput
from jobcompat.registry.webhooks.addresses import check_url, may_call

PRIVATE = [
    *["127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"],
    *[
        "192.0.0.170",
        "192.0.0.100",
        "224.0.0.1",
        "255.255.255.255",
        "::1",
        "::",
        "fe80::1",
        "fd00::1",
        "ff02::1",
    ],
    *["::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "64:ff9b:1::1", "2002:a00:1::", "fec0::1"],
]


@pytest.mark.parametrize("address", PRIVATE)
def test_a_private_address_is_barred(address):
    assert not may_call(ip_address(address), ())


@pytest.mark.parametrize("address", ["11.0.0.1", "2600::1", "::ffff:11.0.0.1", "64:ff9b::11.0.0.1"])
def test_a_public_address_is_not(address):
    assert may_call(ip_address(address), ())


def test_the_operator_allows_only_what_is_listed():
    allowed = [ip_network("10.0.8.0/24")]
    verdicts = [may_call(ip_address(each), allowed) for each in ("10.0.8.7", "::ffff:10.0.8.7", "10.0.9.7")]
    assert verdicts == [True, True, False]


@pytest.mark.parametrize("url", ["http://localhost/x", "http://10.0.0.1/x", "https://[fe80::1]:8443"])
def test_a_plainly_private_url_is_refused_at_once(url):
    with pytest.raises(InvalidInput, match="--webhook-networks"):
        check_url(url, ())


@pytest.mark.parametrize(
    "url",
    ["", "example.org", "ftp://example.org", "https://me:pw@example.org", "https://a:99999", "http://a\0"],
)
def test_what_is_no_url_is_refused(url):
    with pytest.raises(InvalidInput, match="https://HOST/PATH"):
        check_url(url, ())
