// `decltype` and `sizeof` give types and sizes. No value leaves them, and nothing in them runs.
#include <cute/tensor.hpp>
using namespace cute;

using Extents = decltype(make_shape(0, 0));
using Rows = decltype(make_layout(make_shape(1, _8{})));
using Matrix = decltype(make_tensor(make_gmem_ptr((float*)nullptr), make_layout(make_shape(1, 1))));
using Tile = decltype(local_tile(make_tensor((float*)nullptr, make_shape(0, 0)), Shape<_4, _4>{}, make_coord(1, 1)));
struct Params { Extents extents; Rows rows; Matrix a; };

__global__ void kernel(Params p, float* x) {
  p.a(5, 5) = 0;  // hint: index-overflow
  make_tensor(x, p.rows)(3, 7) = 0;  // hint: index-overflow
  make_tensor(x, p.rows)(0, 8) = 0;  // expect: out-of-bounds  // hint: index-overflow
  make_tensor(x, p.extents)(2, 2) = 0;  // hint: index-overflow

  auto small = make_tensor<float>(Shape<_4>{});
  int n = 3;
  decltype(small(9)) element;
  int bytes = sizeof(n++);
  small(n) = 0;
  small(n + 1) = 0;  // expect: out-of-bounds
}
