"""Which network addresses a request may reach."""

import asyncio
import socket
from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

Address = IPv4Address | IPv6Address
AllowedAddresses = frozenset[Address]  # the non-public addresses that one request may use

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")  # older Pythons call most of it global


def address_of(text: str) -> Address:
    """The address that packets for `text` end at: some IPv6 forms only wrap an IPv4 address."""
    address = ip_address(text.partition("%")[0])
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        return address.is_global and address in _GLOBAL_UNICAST
    return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS


def is_allowed(text: str, allowed: AllowedAddresses) -> bool:
    return (address := address_of(text)) in allowed or is_public(address)


@lru_cache(maxsize=4096)
def hostname(text: str) -> str:
    """The host in a URL, or in "host" or "host:port"."""
    if "//" not in text and text.count(":") > 1 and "[" not in text:
        return text
    return urlsplit(text if "//" in text else f"//{text}").hostname or ""


class AddressPolicy:
    """The user's exceptions to the rule. Each name is resolved once a run.

    `public` holds named hosts that were once on a public address. They earn no exception, so whoever runs a
    source's DNS cannot turn it on the user's own network.
    """

    def __init__(
        self, allow: Iterable[str] = (), public: Iterable[str] = (), named: Iterable[str] = ()
    ) -> None:
        self.public = set(map(hostname, public))
        self._allow = [hostname(host) for host in allow]
        self._named = list(named)  # for every request of the run
        self._shared: asyncio.Task[AllowedAddresses] | None = None
        self._lookups: dict[str, asyncio.Task[AllowedAddresses]] = {}

    async def allowed(self, named: str) -> AllowedAddresses:
        """The non-public addresses open to a request that stems from the `named` URL."""
        self._shared = self._shared or asyncio.create_task(self._open_to_all())
        shared = await asyncio.shield(self._shared)
        return shared | await self._own(named) if named else shared

    async def _open_to_all(self) -> AllowedAddresses:
        found = await asyncio.gather(*map(self.resolve, self._allow), *map(self._own, self._named))
        return frozenset().union(*found)

    async def _own(self, named: str) -> AllowedAddresses:
        if (host := hostname(named)) not in self.public:
            own = await self.resolve(host)
            if not any(map(is_public, own)):
                return own
            self.public.add(host)
        return frozenset()

    async def looks_public(self, host: str) -> bool:
        """Whether `host` has only public addresses, or is a full name that has none here."""
        addresses = await self.resolve(host)
        return all(map(is_public, addresses)) if addresses else "." in host.strip(".")

    async def resolve(self, host: str) -> AllowedAddresses:
        """The addresses of `host`, or none if it has no answer."""
        if host not in self._lookups:
            self._lookups[host] = asyncio.create_task(_lookup(host))
        return await asyncio.shield(self._lookups[host])


async def _lookup(host: str) -> AllowedAddresses:
    try:
        infos = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return frozenset()
    return frozenset(address_of(str(info[4][0])) for info in infos)
