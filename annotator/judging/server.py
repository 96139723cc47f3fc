"""Where requests go. The address, the key and the proxy come from the environment, and none is assumed."""

import os
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from annotator.errors import Refused
from annotator.language import _


@dataclass(frozen=True)
class Server:
    address: str
    key: str = field(repr=False)
    proxy: str | None = field(default=None, repr=False)  # it may hold a password

    @property
    def route(self) -> str:
        """The address as the user is told it, with the proxy that will see the text."""
        if self.proxy is None:
            return self.address
        parts = urlsplit(self.proxy)
        proxy = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        return _("%(server)s through the proxy %(proxy)s", server=self.address, proxy=proxy)

    @property
    def warning(self) -> str:
        if ":11434" not in self.address and "ollama" not in self.address.lower():
            return ""
        return _(
            "Ollama's context is often only 4,096 tokens, and it cuts a longer prompt without saying so. "
            "Raise OLLAMA_CONTEXT_LENGTH on that server."
        )

    def without_key(self, text: str) -> str:
        """Some servers quote the key back. A stand-in such as "ollama" is no secret, and may be a word."""
        return text.replace(self.key, "[key]") if len(self.key) >= 8 else text


def from_environment() -> Server:
    address = os.environ.get("OPENAI_BASE_URL", "").strip().rstrip("/").removesuffix("/chat/completions")
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not _is_address(address, "http", "https") or "@" in urlsplit(address).netloc or "?" in address:
        raise Refused(
            _(
                "Set OPENAI_BASE_URL to the model server's address, such as https://api.openai.com/v1 or "
                "http://localhost:11434/v1, with no password or query in it. Set OPENAI_API_KEY if it needs "
                "a key. Then start annotator again."
            )
        )
    if not (key.isascii() and key.isprintable()):
        raise Refused(_("OPENAI_API_KEY holds a character that no key has. Copy it again."))
    return Server(address, key, _proxy_for(address))


def _proxy_for(address: str) -> str | None:
    """The proxy is chosen here and not by the HTTP library, so that the one used is the one named."""
    from urllib.request import getproxies, proxy_bypass

    parts, proxies = urlsplit(address), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or _is_this_machine(parts.hostname or "") or proxy_bypass(parts.netloc):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if not _is_address(proxy, "http", "https", "socks5", "socks5h"):
        raise Refused(
            _("HTTPS_PROXY, HTTP_PROXY and ALL_PROXY take an http://, https:// or socks5:// address.")
        )
    return proxy


def _is_this_machine(host: str) -> bool:
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return f".{host}".endswith(".localhost")


def _is_address(address: str, *schemes: str) -> bool:
    try:
        parts = urlsplit(address)
        return parts.scheme in schemes and bool(parts.hostname) and parts.port != 0 and address.isprintable()
    except ValueError:
        return False
