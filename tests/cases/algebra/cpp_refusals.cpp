// C++ checks static integers only, so the same fault is loud with _4 and silent with 4.
#include <cute/tensor.hpp>
using namespace cute;

int main() {
  auto loud = complement(Layout<Shape<_4, _2>, Stride<_1, _2>>{}, _16{});  // expect: inadmissible-complement
  auto silent = complement(make_layout(make_shape(4, 2), Stride<_1, _2>{}), 16);  // expect: inadmissible-complement
  auto unsorted = complement(make_layout(Shape<_4, _2>{}, make_stride(1, 8)), _16{});  // expect: toolchain-rejects
  auto late = left_inverse(make_layout(Shape<_4, _2>{}, make_stride(2, 1)));  // expect: toolchain-rejects
  auto uneven = left_inverse(Layout<Shape<_2, _2>, Stride<_2, _5>>{});  // expect: inadmissible-inverse

  auto rows = make_layout(make_shape(12, 4), make_stride(1, 16));
  auto dropped = logical_divide(rows, _8{});  // expect: inadmissible-composition
  auto whole = logical_divide(rows, _4{});  // value: ((4,1),(3,4)):((1,16),(4,16))
  auto overhang = logical_divide(make_layout(10), _4{});  // value: (_4,3):(_1,_4)
  auto extra = zipped_divide(rows, Shape<_2, _2, _2>{});  // expect: shape-mismatch
  auto deeper = rows(make_coord(1, 2), _);  // expect: shape-mismatch

  auto late_block = tile_to_shape(make_layout(make_shape(_4{}, 2), Stride<_1, _4>{}), Shape<_8, _8>{});  // expect: toolchain-rejects
  auto ragged = composition(Swizzle<3, 3, 3>{}, Layout<Shape<_12, _64>, Stride<_64, _1>>{});
  auto column = ragged(_, 0);  // expect: toolchain-rejects

  float storage[32];
  auto evens = make_tensor(&storage[0], Layout<_16, _2>{});
  auto halves = recast<half_t>(evens);  // expect: shape-mismatch
  auto odd = recast<double>(make_tensor(&storage[0], Layout<_7>{}));  // expect: shape-mismatch
  auto pairs = recast<double>(make_tensor(&storage[0], Layout<_8>{}));  // value: _4:_1
}
