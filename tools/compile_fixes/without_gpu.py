"""Makes kernels compile and not run, on arrays that have shapes and no memory."""

import sys
import types
from typing import Any

import numpy


class Tensor(numpy.ndarray):  # type: ignore[misc, unused-ignore]
    def stride(self, axis: int) -> int:
        return int(self.strides[axis] // self.itemsize)


def array(*shape: Any, dtype: Any = "float32", **_: Any) -> Any:
    extents = shape[0] if isinstance(shape[0], tuple | list) else shape
    one = numpy.zeros(1, dtype)
    strides = [one.itemsize * int(numpy.prod(extents[axis + 1 :])) for axis in range(len(extents))]
    return numpy.lib.stride_tricks.as_strided(one, extents, strides).view(Tensor)


def nothing(*_: Any, **__: Any) -> None:
    pass


def replace_torch() -> None:
    torch = types.ModuleType("torch")
    members = vars(torch)
    members.update(dict.fromkeys(["empty", "zeros", "ones", "rand", "randn"], array))
    members.update({name: name for name in ["float16", "float32", "float64", "int8", "int32", "int64", "uint8"]})
    # NumPy has no bfloat16, so another type of that size stands in for it.
    members.update(bfloat16="uint16", Tensor=numpy.ndarray)
    members.update(cuda=types.SimpleNamespace(current_stream=nothing, synchronize=nothing))
    sys.modules["torch"] = torch


def patch_dsl() -> None:
    import cutlass
    from cutlass import cute
    from cutlass.base_dsl.jit_executor import JitCompiledFunction
    from cutlass.cute import runtime

    convert, compile_now = runtime.from_dlpack, cute.compile

    def from_dlpack(data: Any, *arguments: Any, **keywords: Any) -> Any:
        tensor = convert(data, *arguments, **keywords)
        if data.dtype == "uint16":
            tensor.element_type = cutlass.BFloat16
        return tensor

    def compile_only(*arguments: Any, options: str = "", **keywords: Any) -> Any:
        compile_now(*arguments, **keywords)
        return nothing

    runtime.from_dlpack, cute.compile = from_dlpack, compile_only
    JitCompiledFunction.run_compiled_program = nothing


def patch_cutile() -> None:
    """Only its front end runs, which is what checks types."""
    from cuda import tile
    from cuda.tile._bytecode import BytecodeVersion
    from cuda.tile._compile import compile_tile
    from cuda.tile.compilation import ArrayConstraint, CallingConvention, KernelSignature, ScalarConstraint

    def constraint(value: Any, annotation: Any) -> Any:
        if annotation.constant:
            return value
        if not isinstance(value, numpy.ndarray):
            return ScalarConstraint(tile.float32 if isinstance(value, float) else tile.int32)
        return ArrayConstraint(
            tile.bfloat16 if value.dtype == "uint16" else getattr(tile, value.dtype.name),
            value.ndim,
            index_dtype=annotation.array.index_dtype if annotation.array else tile.int32,
            stride_lower_bound_incl=0,
            alias_groups=(),
            may_alias_internally=False,
        )

    def launch(_stream: Any, _grid: Any, kernel: Any, arguments: Any) -> None:
        function = kernel._annotated_function
        constraints = list(map(constraint, arguments, function.parameter_annotations))
        signature = KernelSignature(constraints, CallingConvention.cutile_python_v1())
        compile_tile(function, [signature], "sm_100", bytecode_version=max(BytecodeVersion), return_cubin=False)

    tile.launch = launch


def patch_triton() -> None:
    """Only its front end runs. As in a real launch, an argument of 1 becomes a constexpr."""
    from triton._C.libtriton import ir
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource, CompilationError, make_backend
    from triton.runtime.jit import JITFunction, mangle_type

    def type_of(value: Any, parameter: Any) -> str:
        if isinstance(value, numpy.ndarray):
            return str("*" + value.dtype.name.replace("uint16", "bf16").replace("float", "fp").replace("int", "i"))
        return "constexpr" if parameter.is_constexpr or repr(value) == "1" else mangle_type(value)

    def run(kernel: Any, *arguments: Any, **keywords: Any) -> None:
        values = dict(zip(kernel.arg_names, arguments, strict=False)) | keywords
        signature = {it.name: type_of(values[it.name], it) for it in kernel.params}
        constants = {name: values[name] for name, kind in signature.items() if kind == "constexpr"}
        target, context = GPUTarget("cuda", 90, 32), ir.context()
        backend = make_backend(target)
        ir.load_dialects(context)
        backend.load_dialects(context)
        options = backend.parse_options({})
        hooks = backend.get_codegen_implementation(options)
        try:
            ASTSource(kernel, signature, constants).make_ir(target, options, hooks, backend.get_module_map(), context)
        except CompilationError as error:
            # The message itself starts with a quotation of the code.
            raise RuntimeError(str(error).strip().splitlines()[-1]) from None

    JITFunction.run = run
