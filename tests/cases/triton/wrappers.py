# Each configuration of the tuner is launched, with what the heuristics and the grid make of it.
import torch
import triton
import triton.language as tl


def early(configs, arguments, **_):
    return [config for config in configs if config.kwargs["BLOCK"] <= arguments["count"]]


@triton.autotune([triton.Config({"BLOCK": block}, num_warps=w) for block in (64, 512) for w in (2, 4)], key=[])
@triton.heuristics({"EVEN": lambda args: args["count"] % args["BLOCK"] == 0})
@triton.jit
def tuned(x_ptr, count, BLOCK: tl.constexpr, EVEN: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    if EVEN:
        tl.store(x_ptr + offsets, 0.0)
    else:
        tl.store(x_ptr + offsets, 0.0, mask=offsets < count)
    tl.load(x_ptr + offsets)  # expect: out-of-bounds


@triton.autotune(
    [triton.Config({"BLOCK": 64}), triton.Config({"BLOCK": 4096})], key=[], prune_configs_by={"early_config_prune": early}
)
@triton.jit
def pruned(x_ptr, count, BLOCK: tl.constexpr):
    tl.load(x_ptr + tl.arange(0, BLOCK))


@triton.jit
def unlaunched(x_ptr, starts, stride, BLOCK: tl.constexpr, IS_PACKED: tl.constexpr):
    if IS_PACKED:
        row = tl.load(starts + tl.program_id(0)).to(tl.int64)
        lanes = tl.arange(0, 16)
    else:
        row = tl.program_id(0).to(tl.int64)
        lanes = tl.arange(0, BLOCK)
    pointers = x_ptr + row * stride + lanes  # value: *?[BLOCK]
    tl.store(pointers, 0.0)


x = torch.zeros(640, device="cuda")
tuned[lambda meta: (triton.cdiv(640, meta["BLOCK"]),)](x, x.numel())
pruned[(1,)](x, 640)
