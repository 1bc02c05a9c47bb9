"""Tells plain values apart by their content: numbers, texts, arrays, and any tuples or dataclasses of those."""

import hashlib
import pickle
from types import SimpleNamespace


def value_digest(*values: object) -> bytes:
    """A digest that differs whenever the values do. Equal sets may have different ones, as their order counts."""
    digest = hashlib.sha256()
    pickler = pickle.Pickler(SimpleNamespace(write=digest.update), protocol=5)
    # Otherwise it would matter whether two equal values are one object.
    pickler.fast = True
    pickler.dump(values)
    return digest.digest()
