// C = A * B^T in halves, on Ampere's tensor cores. The tile of A in shared memory lacks its swizzle.
#include <cute/tensor.hpp>
using namespace cute;

template <int Depth>
__global__ void multiply(const half_t* a, const half_t* b, half_t* c) {
  Tensor mA = make_tensor(make_gmem_ptr(a), Shape<_128, _256>{}, LayoutRight{});
  Tensor mB = make_tensor(make_gmem_ptr(b), Shape<_128, _256>{}, LayoutRight{});
  Tensor mC = make_tensor(make_gmem_ptr(c), Shape<_128, _128>{}, LayoutRight{});
  Tensor gA = local_tile(mA, Shape<_64, Int<Depth>>{}, make_coord(blockIdx.x, _));
  Tensor gB = local_tile(mB, Shape<_64, Int<Depth>>{}, make_coord(blockIdx.y, _));
  Tensor gC = local_tile(mC, Shape<_64, _64>{}, make_coord(blockIdx.x, blockIdx.y));

  __shared__ alignas(16) half_t stored_a[64 * Depth];
  __shared__ alignas(16) half_t stored_b[64 * Depth];
  auto tile = make_layout(Shape<_64, Int<Depth>>{}, LayoutRight{});
  Tensor sA = make_tensor(make_smem_ptr(stored_a), tile);
  Tensor sB = make_tensor(make_smem_ptr(stored_b), composition(Swizzle<3, 3, 3>{}, tile));

  auto load = make_tiled_copy(Copy_Atom<UniversalCopy<uint128_t>, half_t>{},
                              make_layout(Shape<Int<1024 / Depth>, Int<Depth / 8>>{}, LayoutRight{}),
                              Layout<Shape<_1, _8>>{});
  auto mma = make_tiled_mma(SM80_16x8x16_F16F16F16F16_TN{}, Layout<Shape<_2, _2>>{}, Tile<_32, _32, _16>{});
  auto my_load = load.get_slice(threadIdx.x);
  auto my_mma = mma.get_slice(threadIdx.x);
  Tensor rA = my_mma.partition_fragment_A(sA);
  Tensor rB = my_mma.partition_fragment_B(sB);
  Tensor rC = my_mma.partition_fragment_C(gC);
  clear(rC);

  Copy_Atom<SM75_U32x4_LDSM_N, half_t> ldmatrix;
  auto my_a = make_tiled_copy_A(ldmatrix, mma).get_slice(threadIdx.x);
  auto my_b = make_tiled_copy_B(ldmatrix, mma).get_slice(threadIdx.x);
  for (int k = 0; k < 256 / Depth; ++k) {
    copy(load, my_load.partition_S(gA(_, _, k)), my_load.partition_D(sA));
    copy(load, my_load.partition_S(gB(_, _, k)), my_load.partition_D(sB));
    __syncthreads();
    copy(ldmatrix, my_a.partition_S(sA), my_a.retile_D(rA));
    copy(ldmatrix, my_b.partition_S(sB), my_b.retile_D(rB));
    gemm(mma, rA, rB, rC);
    __syncthreads();
  }
  copy(rC, my_mma.partition_C(gC));
}

void run(const half_t* a, const half_t* b, half_t* c) {
  multiply<64><<<dim3(2, 2), 128>>>(a, b, c);
  multiply<32><<<dim3(2, 2), 128>>>(a, b, c);
}
