"""Telling the publisher of a photo from the address of its page."""

from functools import lru_cache


def publisher_of(url: str) -> str:
    """The host of a web address, with its port and without "www.". Anything else gives ''."""
    return url.split("/", 3)[2].removeprefix("www.") if url.startswith(("http://", "https://")) else ""


def publishing_host(page_url: str, image_url: str) -> str:
    """The publisher of a photo: the host of its page, or else its own, or ''."""
    return publisher_of(page_url) or publisher_of(image_url)


@lru_cache(maxsize=4096)
def covering_names(publisher: str) -> frozenset[str]:
    """The names whose ban covers a publisher: its own and its parent domains, with and without its port."""
    name = publisher.casefold().removeprefix("www.")
    host, colon, port = name.rpartition(":")
    labels = (host if port.isdigit() else name).rstrip(".").split(".")
    domains = [".".join(labels[start:]) for start in range(max(len(labels) - 1, 1))]
    with_port = [f"{domain}:{port}" for domain in domains if colon and port.isdigit()]
    return frozenset([*domains, *with_port]) - {""}


def publisher_names(page_url: str, image_url: str = "", publisher: str = "") -> frozenset[str]:
    """The names whose ban covers a sighting: by its page, by its photo's host, or as a manifest calls it."""
    hosts = covering_names(publisher_of(page_url)) | covering_names(publisher_of(image_url))
    return hosts | covering_names(publisher)
