"""Names for the kinds of NumPy array that cross package borders."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Picture = NDArray[Any]  # 8 bits a channel; BGR unless the name says grey
Random = np.random.Generator
