// Vector stores, ldmatrix and plain arrays.
#include <cute/tensor.hpp>
using namespace cute;

using Rows = Layout<Shape<_64, _64>, Stride<_64, _1>>;

__global__ void stage(half_t const* source) {
  __shared__ __align__(128) half_t first[4096];
  __shared__ __align__(128) half_t second[4096];
  auto plain = make_tensor(make_smem_ptr(first), Rows{});
  auto mixed = make_tensor(make_smem_ptr(second), composition(Swizzle<3, 3, 3>{}, Rows{}));
  auto data = make_tensor(make_gmem_ptr(source), Rows{});
  using Wide = Copy_Atom<SM80_CP_ASYNC_CACHEALWAYS<uint128_t>, half_t>;
  auto along = make_tiled_copy(Wide{}, Layout<Shape<_16, _8>, Stride<_8, _1>>{}, Layout<Shape<_1, _8>>{});
  auto down = make_tiled_copy(Wide{}, Layout<Shape<_64, _2>>{}, Layout<Shape<_1, _8>>{});
  auto a = along.get_slice(threadIdx.x);
  auto d = down.get_slice(threadIdx.x);
  copy(down, d.partition_S(data), d.partition_D(plain));  // expect: bank-conflict
  copy(along, a.partition_S(data), a.partition_D(plain));
  copy(down, d.partition_S(data), d.partition_D(mixed));

  auto mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_2, _2, _1>>{}, Tile<_32, _32, _16>{});
  auto load = make_tiled_copy_B(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, mma);
  auto mine = load.get_slice(threadIdx.x);
  auto fragment = mma.get_slice(threadIdx.x).partition_fragment_B(plain);
  copy(load, mine.partition_S(plain), mine.retile_D(fragment));  // expect: bank-conflict
  copy(load, mine.partition_S(mixed), mine.retile_D(fragment));  // expect: data-race
  copy(mma.get_slice(threadIdx.x).partition_B(plain), fragment);  // expect: bank-conflict
}

__global__ void transpose(float* out) {
  __shared__ float square[32][32];
  __shared__ float padded[32][33];
  square[threadIdx.y][threadIdx.x] = 1;
  out[0] = square[threadIdx.x][threadIdx.y];  // expect: bank-conflict  // expect: data-race
  out[1] = padded[threadIdx.x][threadIdx.y];
}

void launch(half_t const* source, float* out) {
  stage<<<1, 128>>>(source);
  transpose<<<1, dim3(32, 32)>>>(out);
}
