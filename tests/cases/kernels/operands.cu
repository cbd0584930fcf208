// What the operands of copies and of `gemm` must agree in.
#include <cute/tensor.hpp>
using namespace cute;

__global__ void matrices() {
  __shared__ __align__(16) half_t storage[64 * 64];
  auto tile = make_tensor(make_smem_ptr(storage), composition(Swizzle<3, 3, 3>{}, Layout<Shape<_64, _64>, Stride<_64, _1>>{}));
  auto plain = make_tensor(make_smem_ptr(storage), Layout<Shape<_64, _64>, Stride<_64, _1>>{});
  auto mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_2, _2, _1>>{}, Tile<_32, _16, _16>{});
  auto a = mma.get_slice(threadIdx.x).partition_fragment_A(tile);
  auto b = mma.get_slice(threadIdx.x).partition_fragment_B(tile);
  auto c = partition_fragment_C(mma, Shape<_64, _64>{});

  // A lane of `ldmatrix.x2` names twice as many elements as it receives.
  auto load = make_tiled_copy_B(Copy_Atom<SM75_U32x2_LDSM_N, half_t>{}, mma);
  auto mine = load.get_slice(threadIdx.x);
  copy(load, mine.partition_S(tile), mine.retile_D(b));
  copy(load, mine.partition_S(tile)(_, _, 0), mine.retile_D(b)(_, _, 0));
  copy(load, mine.partition_S(plain), mine.retile_D(b));  // expect: bank-conflict
  copy(load, mine.partition_S(tile), make_tensor<half_t>(Shape<_8, _4, _4>{}));  // expect: shape-mismatch

  gemm(mma, c, a, b, c);
  gemm(mma, partition_fragment_C(mma, Shape<_32, _64>{}), a, b, c);  // expect: shape-mismatch
  gemm(make_tensor<float>(Shape<_4, _2>{}), make_tensor<float>(Shape<_8, _2>{}), make_tensor<float>(Shape<_4, _8>{}));
  gemm(make_tensor<float>(Shape<_4, _2>{}), make_tensor<float>(Shape<_2, _8>{}), make_tensor<float>(Shape<_4, _8>{}));  // expect: shape-mismatch
  axpby(1.f, make_tensor<half_t>(Shape<_2>{}), 0.f, local_partition(plain(_, 0), Layout<_32>{}, threadIdx.x % 32));  // expect: bank-conflict  // expect: data-race
}

__global__ void vectors(half_t* data, int pitch, int one) {
  auto plan = make_tiled_copy(Copy_Atom<UniversalCopy<uint128_t>, half_t>{}, Layout<Shape<_16, _8>, Stride<_8, _1>>{}, Layout<Shape<_1, _8>>{});
  auto share = [&](auto stride) { return plan.get_slice(threadIdx.x).partition_S(make_tensor(make_gmem_ptr(data), Shape<_64, _64>{}, stride)); };  // hint: index-overflow
  auto fragment = make_tensor<half_t>(Shape<_8, _4, _1>{});
  copy(plan, share(make_stride(pitch, _1{})), fragment);
  copy(plan, share(make_stride(pitch, 1)), fragment);  // expect: toolchain-rejects
  copy(plan, share(make_stride(pitch, one)), fragment);  // expect: toolchain-rejects
  copy(plan, share(make_stride(pitch, _1{})), make_tensor<half_t>(Shape<_16, _2, _1>{}));  // expect: shape-mismatch
  copy(plan, share(make_stride(pitch, _1{})), make_tensor<half_t>(Shape<_8, _4, _1>{}, LayoutRight{}));  // expect: misaligned-access

  auto like = make_fragment_like(make_tensor(data, Shape<_4, _4>{}, make_stride(pitch, _1{})));
  auto open = make_fragment_like(make_tensor(data, make_shape(4, 4)));  // expect: toolchain-rejects
  copy(make_tensor(data, make_shape(4, 4)), make_tensor(data + 64, make_shape(8, 4)));  // expect: shape-mismatch
}

void launch(half_t* data, int pitch, int one) {
  matrices<<<1, 128>>>();
  vectors<<<1, 128>>>(data, pitch, one);
}
