// C++ names modes in angle brackets, and treats a plain int as a run-time value.
#include <cute/tensor.hpp>
using namespace cute;

int main() {
  auto base = Layout<Shape<_4, Shape<_2, _8>, _3>>{};
  auto picked = select<2, 0>(base);  // value: (_3,_4):(_64,_1)
  auto inner = layout<1, 1>(base);  // value: _8:_8
  auto tail = take<1, 3>(base);  // value: ((_2,_8),_3):((_4,_8),_64)
  auto grouped = group<0, 2>(base);  // value: ((_4,(_2,_8)),_3):((_1,(_4,_8)),_64)
  auto padded = append<4>(base);  // value: (_4,(_2,_8),_3,_1):(_1,(_4,_8),_64,_0)
  auto swapped = replace<1>(base, Layout<_5, _0>{});  // value: (_4,_5,_3):(_1,_0,_64)
  auto joined = make_layout(get<2>(base), get<0>(base));  // value: (_3,_4):(_64,_1)
  auto merged = coalesce(base, Step<_1, _1>{});  // value: (_4,_16,_3):(_1,_4,_64)
  auto row = base(_, make_coord(0, _), 1);  // value: (_4,_8):(_1,_8)
  auto sliced = slice(make_coord(_, 1, _), base);  // value: (_4,_3):(_1,_64)
  auto diced = dice(Step<_1, X, _1>{}, base);  // value: (_4,_3):(_1,_64)
  auto reshaped = base.with_shape(_16{}, _12{});  // value: (_16,_12):(_1,_16)
  auto corner = base.compose(_2{}, _);  // value: (_2,(_2,_8)):(_1,(_4,_8))
  auto sized = make_layout(make_shape(size<1>(base), rank(base), cosize(base)), LayoutRight{});  // value: (_16,_3,_192):(_576,_192,_1)
  auto turned = make_layout(reverse(shape(base)));  // value: (_3,(_2,_8),_4):(_1,(_3,_6),_48)
  auto wide = upcast<4>(base);  // value: (_1,(_2,_8),_3):(_1,(_1,_2),_16)
  auto narrow = recast_layout<float, half_t>(base);  // value: (_8,(_2,_8),_3):(_1,(_8,_16),_128)
  auto lone = tiled_divide(Layout<_128>{}, Shape<_16>{});  // value: ((_16),(_8)):((_1),(_16))
  auto raked = raked_product(Layout<Shape<_4, _32>, Stride<_32, _1>>{}, Layout<Shape<_1, _8>>{});  // value: ((_1,_4),(_8,_32)):((_0,_32),(_128,_1))
  auto common = max_common_layout(base, Layout<Shape<_8, _24>, Stride<_1, _16>>{});  // value: _8:_1
  auto idle = nullspace(Layout<Shape<_2, _4>, Stride<_1, _0>>{});  // value: _4:_2
  auto apart = coalesce(make_layout(make_shape(2, 4)));  // value: (2,4):(_1,2)
  auto unswizzled = composition(Swizzle<0, 3, 3>{}, base);  // value: (_4,(_2,_8),_3):(_1,(_4,_8),_64)
}
