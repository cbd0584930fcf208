import functools
from typing import Protocol, runtime_checkable

import cutlass.cute as cute


@runtime_checkable
class Scheduler(Protocol):
    def next(self): ...


class Simple:
    made = 0

    def next(self):
        return 4

    @functools.cached_property
    def width(self):
        self.made += 8
        return self.made


@cute.jit
def build():
    simple = Simple()
    assert isinstance(simple, Scheduler)
    rows = cute.make_layout((simple.next(), simple.width, simple.width))  # value: (4,8,8):(1,4,32)


build()
