"""What a topic of the speed suite is given, and what it yields.

A topic is a module of `speed` with a function `rows(given: Given) -> Iterator[Row]`, which is called once for
each size, in a process of its own. The first line of its docstring is its title, and the rest is its method.
"""

from .given import Given
from .rows import Row, Target

__all__ = ["Given", "Row", "Target"]
