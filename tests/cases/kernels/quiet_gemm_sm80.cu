// One tile of a GEMM, through swizzled shared memory and `ldmatrix`. `tools/record_journeys.cpp` has the same layouts.
#include <cute/tensor.hpp>
using namespace cute;

using Tile32x16 = Shape<_32, _16>;
using Staged = decltype(composition(Swizzle<1, 3, 3>{}, Layout<Tile32x16, Stride<_16, _1>>{}));

__global__ void gemm_tile(const half_t* a, const half_t* b, float* c) {
  __shared__ alignas(128) half_t staged_a[32 * 16], staged_b[32 * 16];
  Tensor mA = make_tensor(make_gmem_ptr(a), Layout<Tile32x16, Stride<_16, _1>>{});
  Tensor mB = make_tensor(make_gmem_ptr(b), Layout<Tile32x16, Stride<_16, _1>>{});
  Tensor mC = make_tensor(make_gmem_ptr(c), Layout<Shape<_32, _32>, Stride<_32, _1>>{});
  Tensor sA = make_tensor(make_smem_ptr(staged_a), Staged{});
  Tensor sB = make_tensor(make_smem_ptr(staged_b), Staged{});

  auto load = make_tiled_copy(Copy_Atom<SM80_CP_ASYNC_CACHEALWAYS<uint64_t>, half_t>{},
                              Layout<Shape<_32, _4>, Stride<_4, _1>>{}, Layout<Shape<_1, _4>>{});
  auto loader = load.get_slice(threadIdx.x);
  copy(load, loader.partition_S(mA), loader.partition_D(sA));
  copy(load, loader.partition_S(mB), loader.partition_D(sB));
  cp_async_fence();
  cp_async_wait<0>();
  __syncthreads();

  auto mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_2, _2>>{}, Tile<_32, _32, _16>{});
  auto lane = mma.get_slice(threadIdx.x);
  Tensor rA = lane.partition_fragment_A(sA);
  Tensor rB = lane.partition_fragment_B(sB);
  Tensor rC = lane.partition_fragment_C(mC);
  auto rows_a = make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, mma);
  auto rows_b = make_tiled_copy_B(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, mma);
  copy(rows_a, rows_a.get_slice(threadIdx.x).partition_S(sA), rows_a.get_slice(threadIdx.x).retile_D(rA));
  copy(rows_b, rows_b.get_slice(threadIdx.x).partition_S(sB), rows_b.get_slice(threadIdx.x).retile_D(rB));
  clear(rC);
  gemm(mma, rA, rB, rC);
  copy(rC, lane.partition_C(mC));
}

void run(const half_t* a, const half_t* b, float* c) { gemm_tile<<<1, 128>>>(a, b, c); }
