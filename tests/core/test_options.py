"""The keywords that editors see are the options that exist."""

from reportgen.core.options import FileOptions
from reportgen.core.settings import OPTIONS


def test_every_option_is_a_typed_keyword():
    assert set(FileOptions.__annotations__) == set(OPTIONS)
