"""Every connection here goes to a server of the test's own. Names come from a fake resolver."""

import gzip
import io
import socket
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from itertools import chain, repeat

import psutil
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from PIL import Image

from cutline.crawler import crawl
from cutline.crawler.middlewares import addresses
from cutline.dataset import Archive
from tests.crawler.site import Reply, Site, article, caption, feed, redirect
from tests.crawler.support import column, configure, run, stored_files
from tests.support import photo_bytes


def site_at(address):
    try:
        return Site(address)
    except OSError:
        pytest.skip(f"this system has no loopback address {address}")


@pytest.fixture
def inner():
    """A private server on an address that the user did not name."""
    with site_at("127.0.0.2") as served:
        served["/secret.jpg"] = photo_bytes(99)
        yield served


@pytest.fixture
def public(monkeypatch):
    """A server whose address counts as public."""
    monkeypatch.setattr(addresses, "is_public", lambda address: str(address) == "127.0.0.3")
    with site_at("127.0.0.3") as served:
        yield served


@pytest.fixture
def names(monkeypatch):
    """A resolver: each name gives the next address of its iterator."""
    answers, real = {}, socket.getaddrinfo

    def resolve(host, *arguments, **options):
        if host.endswith(".test") and host not in answers:
            raise socket.gaierror(socket.EAI_NONAME, "no such name")
        return real(next(answers[host]) if host in answers else host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return answers


def test_addresses_are_judged_by_where_they_end():
    private = (
        "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.9 169.254.1.1 192.0.0.9 192.168.0.1 224.0.0.1 :: ::1 ::7f00:1"
    )
    private += " ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: fd00::1 fe80::1%1 fec0::1 ff0e::1"
    public = ["93.184.216.34", "2a00:1450::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"]
    assert [a for a in private.split() + public if addresses.is_public(addresses.address_of(a))] == public


def test_a_named_source_opens_its_own_address_and_no_other(tmp_path, site, other, inner, names):
    names["inner.test"] = repeat("127.0.0.2")
    spellings = ("127.0.0.2", "inner.test", "[::ffff:127.0.0.2]", "2130706434", "127.2", "0x7f.0.0.2")
    targets = [f"http://{host}:{inner.port}/secret.jpg" for host in spellings] + [other.url("/fine.jpg")]
    other["/fine.jpg"] = photo_bytes(1)
    url = site.stories(range(len(targets) + 1))
    site[f"/photos/{len(targets)}.jpg"] = redirect(targets[0])
    for number, target in enumerate(targets):
        site[f"/news/{number}"] = article((target, caption(number)))
    assert run(tmp_path, url).drops["non-public-address"] >= 3
    assert column(tmp_path, "image_url") == [other.url("/fine.jpg")]
    assert not inner.hits


def test_the_setting_allow_opens_an_address(tmp_path, site, inner):
    configure(tmp_path, allow=["127.0.0.2"])
    site["/feed"] = feed(inner.story(1))
    assert run(tmp_path, site.url("/feed")).photos == 1


def test_a_public_source_cannot_borrow_another_sources_address(tmp_path, site, public):
    site["/secret.jpg"] = photo_bytes(99)
    urls = [site.stories([1]), public.stories([2])]
    public["/news/2"] = article((site.url("/secret.jpg"), caption(2)))
    reports = crawl(tmp_path, urls, delay=0).sources
    assert (reports[0].photos, reports[1].drops) == (1, {"non-public-address": 1})
    assert not site.paths("/secret")


def test_a_public_name_that_turns_private_is_refused_now_and_later(tmp_path, public, inner, names):
    names["news.test"] = chain(["127.0.0.3"], repeat("127.0.0.2"))
    for _ in range(2):
        assert run(tmp_path, f"http://news.test:{inner.port}/feed").failure.startswith("non-public-address")
    assert not inner.hits


def test_a_proxy_is_used_only_if_configured_and_never_for_private_hosts(
    tmp_path, public, other, inner, names, monkeypatch
):
    monkeypatch.setenv("http_proxy", other.origin)
    assert run(tmp_path, public.stories([1])).photos == 1
    assert not other.hits
    configure(tmp_path, proxy=other.origin)
    other["http://far.test/feed"] = feed(inner.story(2))
    assert run(tmp_path, "http://far.test/feed").drops == {"non-public-address": 1}
    assert other.paths("") == ["http://far.test/robots.txt", "http://far.test/feed"] and not inner.hits


def test_no_local_file_is_read(tmp_path, site):
    (tmp_path / "mine.jpg").write_bytes(photo_bytes(5))
    url, local = site.stories([1, 2]), (tmp_path / "mine.jpg").as_uri()
    site["/news/1"], site["/photos/2.jpg"] = article((local, caption(1))), redirect(local)
    assert run(tmp_path, url).drops["not-http"] >= 1
    assert not stored_files(tmp_path)


def test_it_listens_on_nothing(tmp_path, site):
    def listeners():
        return {
            each.laddr.port
            for each in psutil.Process().net_connections()
            if each.status == psutil.CONN_LISTEN
        }

    before, during = listeners(), []
    site["/feed"] = lambda handler: during.append(listeners()) or feed()
    run(tmp_path, site.url("/feed"))
    assert [ports - before - {site.port} for ports in during] == [set()]  # an earlier test's may close


def test_certificates_are_verified(tmp_path, monkeypatch):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=loopback")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    own = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    pem, file = serialization.Encoding.PEM, tmp_path / "site.pem"
    file.write_bytes(
        builder.add_extension(own, critical=False).sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(file)
    with Site(tls=tls) as site:
        assert run(tmp_path, site.stories([1])).failure.startswith("bad-certificate")
        assert not site.hits
        monkeypatch.setenv("SSL_CERT_FILE", str(file))
        assert run(tmp_path, site.url("/feed")).photos == 1


def endless(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
    while True:
        handler.wfile.write(b"x" * 65536)


def test_limits_on_bytes_pixels_and_redirects(tmp_path, site):
    configure(tmp_path, max_page_mb=1, max_photo_mb=1, max_megapixels=1)
    url = site.stories(range(6))
    site["/news/0"] = endless
    site["/news/1"] = Reply(gzip.compress(b" " * 20_000_000, 1), headers={"Content-Encoding": "gzip"})
    site["/photos/2.jpg"] = Reply(headers={"Content-Length": 10**12})
    site["/photos/3.jpg"] = photo_bytes(3, (1100, 1000))
    site["/photos/4.jpg"] = redirect("/photos/4.jpg")
    site["/news/5"] = Reply(
        gzip.compress(site.routes["/news/5"].encode()), headers={"Content-Encoding": "gzip"}
    )
    report = run(tmp_path, url)
    assert (report.photos, report.drops) == (
        1,
        {"too-large": 3, "too-many-pixels": 1, "too-many-redirects": 1},
    )


def test_only_whole_photos_in_web_formats_are_kept_unchanged(tmp_path, site):
    good = [photo_bytes(1, format=name) for name in ("JPEG", "PNG", "WEBP", "AVIF", "GIF")]
    bad = [b"<html>Sorry</html>", photo_bytes(2, format="BMP"), photo_bytes(3)[:2500], photo_bytes(4, (1, 1))]
    url = site.stories(range(9))
    for number, data in enumerate(good + bad):
        site[f"/photos/{number}.jpg"] = data
    report = run(tmp_path, url)
    assert {path.read_bytes() for path in stored_files(tmp_path)} == set(good)
    assert (report.drops.total(), report.drops["not-a-photo"], report.waiting) == (4, 2, 1)


SUBJECTS = "Farmers Dancers Miners Nurses Pilots Judges Bakers Sailors".split()  # noqa: SIM905


@pytest.mark.parametrize("is_plain", [True, False])
def test_one_picture_served_for_many_stories_is_not_a_photo(tmp_path, site, is_plain):
    notice = io.BytesIO()
    Image.new("RGB", (300, 200), "silver").save(notice, "PNG")
    url = site.stories(range(9))
    for number, subject in enumerate(SUBJECTS):
        site[f"/photos/{number}.jpg"] = notice.getvalue() if is_plain else photo_bytes(50)
        if not is_plain:
            site[f"/news/{number}"] = article((f"/photos/{number}.jpg", f"{subject} at work on a wet day."))
    report = run(tmp_path, url)
    assert (report.photos, report.drops) == (1, {"placeholder": 8})
    with Archive(tmp_path) as archive:
        assert list(archive.photos().caption) == [caption(8)]
