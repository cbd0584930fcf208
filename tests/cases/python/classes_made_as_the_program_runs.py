from dataclasses import make_dataclass

import cutlass
import cutlass.cute as cute


class Doubled:
    def __class_getitem__(cls, length):
        return cute.struct.MemRange[cutlass.Float32, 2 * length]


def without_scratch(declared):
    kept = {name: kind for name, kind in declared.__annotations__.items() if name != "scratch"}
    return cute.struct(type(declared.__name__, (), {"__annotations__": kept}))


@without_scratch
class Storage:
    scratch: Doubled[100]
    tile: Doubled[8]


class Operation:
    def __init_subclass__(cls):
        if "Options" not in cls.__dict__:
            cls.Options = make_dataclass("Options", [("rows", int), ("columns", int, cls.width)])


class Wide(Operation):
    width = 48


@cute.jit
def layouts():
    size = cute.make_layout(Storage.size_in_bytes())  # value: 64:1
    options = Wide.Options(4)
    tile = cute.make_layout((options.rows, options.columns))  # value: (4,48):(1,4)
    sizes = dict.fromkeys(["m", "n", "m"], 2)
    square = cute.make_layout(tuple(sizes.values()))  # value: (2,2):(1,2)
    bare = object.__new__(Wide)
    row = cute.make_layout(bare.width)  # value: 48:1


layouts()
