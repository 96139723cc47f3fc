"""Where requests go. The address and the key come from the environment, and the key is never stored."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from annotator.errors import Refused
from annotator.language import _


@dataclass(frozen=True)
class Server:
    address: str
    key: str = field(repr=False)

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
    """No address is assumed, so text goes only where somebody has pointed it."""
    address = os.environ.get("OPENAI_BASE_URL", "").strip().rstrip("/").removesuffix("/chat/completions")
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not _is_plain_address(address):
        raise Refused(
            _(
                "Set OPENAI_BASE_URL to the model server's address, such as https://api.openai.com/v1 or "
                "http://localhost:11434/v1, with no password or query in it. Set OPENAI_API_KEY if it needs "
                "a key. Then start annotator again."
            )
        )
    if not (key.isascii() and key.isprintable()):
        raise Refused(_("OPENAI_API_KEY holds a character that no key has. Copy it again."))
    return Server(address, key)


def _is_plain_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        whole = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return whole and address.isprintable() and "@" not in parts.netloc and not parts.query
