"""Names for the kinds of NumPy array that cross package borders."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Picture = NDArray[Any]  # 8 bits a channel; BGR unless the name says grey
Random = np.random.Generator


class Pixels(Protocol):
    """A picture, or something that works out only those rows and columns of one that are asked for."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, part: tuple[slice, slice], /) -> Picture: ...
