# The way from a test to its kernels leads through decorators, `autograd.Function` and custom operators.
import functools

import cutlass
import cutlass.cute as cute
import torch


@cute.jit
def forward_tile(width: cutlass.Constexpr, saves: cutlass.Constexpr):
    tile = cute.make_layout((width, 2 if saves else 1))  # value: (96,2):(1,96)


@cute.jit
def backward_tile(rows: cutlass.Constexpr, width: cutlass.Constexpr):
    tile = cute.make_layout((rows, width))  # value: (8,96):(1,8)


def contiguous_inputs(function):
    @functools.wraps(function)
    def wrapper(ctx, *args):
        return function(ctx, *[arg.contiguous() if isinstance(arg, torch.Tensor) else arg for arg in args])

    return wrapper


@torch.library.custom_op("demo::forward", mutates_args=())
def _forward(x: torch.Tensor, saves: bool) -> torch.Tensor:
    forward_tile(x.shape[1], saves)
    return torch.empty_like(x)


@_forward.register_fake
def _(x, saves):
    return torch.empty_like(x)


class Norm(torch.autograd.Function):
    @staticmethod
    @contiguous_inputs
    @torch.amp.custom_fwd(device_type="cuda")
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return torch.ops.demo.forward(x, x.requires_grad)

    @staticmethod
    def backward(ctx, gradient):
        (x,) = ctx.saved_tensors
        functools.lru_cache(maxsize=None)(backward_tile)(gradient.shape[0], x.shape[1])


def test_norm():
    x = torch.randn(8, 96, device="cuda", requires_grad=True)
    torch.compile(Norm.apply, fullgraph=True)(x).sum().backward()


@cute.jit
def gradient_tile(width: cutlass.Constexpr):
    tile = cute.make_layout(width)  # value: 48:1


def scale(x):
    return torch.empty_like(x)


def scale_setup(ctx, inputs, output):
    ctx.width = inputs[0].shape[-1]


def scale_backward(ctx, gradient):
    gradient_tile(ctx.width)


scale_op = torch.library.custom_op("demo::scale", scale, mutates_args=())
scale_op.register_autograd(scale_backward, setup_context=scale_setup)


def test_scale():
    scale_op(torch.randn(4, 48, device="cuda").requires_grad_())


@cute.jit
def saved_tile(width: cutlass.Constexpr):
    tile = cute.make_layout(width)  # value: 32:1


class Exported(torch.autograd.Function):
    """Nothing here applies it."""

    @staticmethod
    def forward(ctx, x):
        rows, width = x.shape
        assert width == 32
        ctx.width = width
        return torch.empty_like(x)

    @staticmethod
    def backward(ctx, gradient):
        saved_tile(ctx.width)


class Exchange(torch.autograd.Function):
    """Its own adjoint, which is not differentiated in turn."""

    @staticmethod
    def forward(ctx, x):
        return torch.empty_like(x)

    @staticmethod
    def backward(ctx, gradient):
        exchanged = Exchange.apply(gradient)
        exchanged_tile(exchanged.shape[0])
        return exchanged


@cute.jit
def exchanged_tile(rows: cutlass.Constexpr):
    tile = cute.make_layout(rows)  # value: 24:1


def test_exchange():
    Exchange.apply(torch.randn(24, device="cuda", requires_grad=True))
