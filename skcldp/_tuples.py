"""What makes the public named tuples read well in `help`."""

from typing import Any, TypeVar

Class = TypeVar("Class", bound=type)


def types_as_written(cls: Class) -> Class:
    """Turn back into text the annotations that `NamedTuple` has wrapped in `ForwardRef`."""
    written = {name: hint.__forward_arg__ for name, hint in cls.__annotations__.items()}
    constructor: Any = cls.__new__
    cls.__annotations__ = constructor.__annotations__ = written
    return cls
