"""Hypothesis strategies that damage a valid msgpack message, in its bytes or in one field."""

import msgpack
from hypothesis import strategies as st

_ODD = st.one_of(
    st.sampled_from([None, True, [], [[]], {}, 1e-300, 1e7, -1e7, 1e8, 1e300, 29.9, 999.0]),
    st.integers(-(2**63), 2**64 - 1),
    st.floats(),
    st.floats(-10, 10),
    st.text(max_size=8),
    st.binary(max_size=8),
)


def _is_packed_map(value):
    try:
        return isinstance(value, bytes) and isinstance(msgpack.unpackb(value), dict)
    except (ValueError, TypeError, msgpack.UnpackException):
        return False


@st.composite
def _with_odd_field(draw, value):
    if _is_packed_map(value) and draw(st.integers(0, 3)) < 3:  # as a goal's command is
        return msgpack.packb(draw(_with_odd_field(msgpack.unpackb(value))))
    if not isinstance(value, list | dict) or not value or draw(st.integers(0, 15)) == 15:
        return draw(_ODD)
    place = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    changed = value.copy()
    changed[place] = draw(_with_odd_field(value[place]))
    return changed


@st.composite
def spliced(draw, data):
    start = draw(st.integers(0, len(data)))
    stop = start + draw(st.sampled_from([0, 1, 1, 4, len(data)]))
    return data[:start] + draw(st.binary(max_size=4)) + data[stop:]


def mutants(data):
    odd = _with_odd_field(msgpack.unpackb(data)).map(msgpack.packb)
    return st.one_of(odd, spliced(data))
