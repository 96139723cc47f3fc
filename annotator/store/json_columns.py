"""What a column holds as JSON. A noun of `model` is stored as the list of its fields."""

from msgspec.json import Encoder

# It leaves subclasses to us: a float that remembers its spelling, or NumPy's floats and strings.
_ENCODER = Encoder(enc_hook=lambda value: float(value) if isinstance(value, float) else str(value))


def to_json(value: object) -> str:
    return _ENCODER.encode(value).decode()
