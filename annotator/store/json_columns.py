"""What a column holds as JSON. A record is stored as an object with its fields' names."""

from msgspec.json import Encoder


def _plain(value: object) -> float | str:
    """msgspec leaves subclasses to us: a float that remembers its spelling, or NumPy's floats and strings."""
    if not isinstance(value, float | str):
        raise TypeError(f"JSON cannot hold {type(value)}")
    return float(value) if isinstance(value, float) else str.__str__(value)


_ENCODER = Encoder(enc_hook=_plain)


def to_json(value: object) -> str:
    return _ENCODER.encode(value).decode()
