// C++ takes alignment on trust, even where it picks the width itself.
#include <cute/tensor.hpp>
using namespace cute;

__global__ void load(float const* data, int pitch) {
  auto registers = make_tensor<float>(Shape<_4>{});
  copy(make_tensor(make_gmem_ptr(data + 4 * threadIdx.x), Shape<_4>{}), registers);
  copy(make_tensor(make_gmem_ptr(data + 6 * threadIdx.x), Shape<_4>{}), registers);  // expect: misaligned-access
  copy(make_tensor(make_gmem_ptr(data + pitch * threadIdx.x), Shape<_4>{}), registers);  // hint: index-overflow
  copy(make_tensor(make_gmem_ptr(data), make_shape(_4{}, _2{}), make_stride(_1{}, pitch)), make_tensor<float>(Shape<_4, _2>{}));  // hint: narrow-copy

  auto plan = make_tiled_copy(Copy_Atom<UniversalCopy<uint128_t>, float>{}, Layout<Shape<_32, _1>>{}, Layout<Shape<_1, _4>>{});
  auto mine = plan.get_slice(threadIdx.x);
  auto by_rows = mine.partition_S(make_tensor(make_gmem_ptr(data), Layout<Shape<_32, _4>, Stride<_4, _1>>{}));
  auto by_columns = mine.partition_S(make_tensor(make_gmem_ptr(data), Layout<Shape<_32, _4>>{}));
  auto fragment = make_fragment_like(by_rows);
  copy(plan, by_rows, fragment);
  copy(plan, by_columns, fragment);  // expect: misaligned-access

  __shared__ __align__(16) float storage[128];
  auto fine = make_tensor(make_smem_ptr(storage), composition(Swizzle<2, 0, 5>{}, Layout<Shape<_32, _4>, Stride<_4, _1>>{}));
  copy(plan, fragment, mine.partition_D(fine));  // expect: misaligned-access
}

void launch(float const* data, int pitch) { load<<<1, 32>>>(data, pitch); }
