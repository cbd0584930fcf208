// C++ names modes in angle brackets, and treats a plain int as a run-time value.
#include <cute/tensor.hpp>
using namespace cute;

int main() {
  auto base = Layout<Shape<_4, Shape<_2, _8>, _3>>{};
  auto picked = select<2, 0>(base);  // value: (3,4):(64,1)
  auto inner = layout<1, 1>(base);  // value: 8:8
  auto tail = take<1, 3>(base);  // value: ((2,8),3):((4,8),64)
  auto grouped = group<0, 2>(base);  // value: ((4,(2,8)),3):((1,(4,8)),64)
  auto padded = append<4>(base);  // value: (4,(2,8),3,1):(1,(4,8),64,0)
  auto swapped = replace<1>(base, Layout<_5, _0>{});  // value: (4,5,3):(1,0,64)
  auto joined = make_layout(get<2>(base), get<0>(base));  // value: (3,4):(64,1)
  auto merged = coalesce(base, Step<_1, _1>{});  // value: (4,16,3):(1,4,64)
  auto row = base(_, make_coord(0, _), 1);  // value: (4,8):(1,8)
  auto sliced = slice(make_coord(_, 1, _), base);  // value: (4,3):(1,64)
  auto diced = dice(Step<_1, X, _1>{}, base);  // value: (4,3):(1,64)
  auto reshaped = base.with_shape(_16{}, _12{});  // value: (16,12):(1,16)
  auto corner = base.compose(_2{}, _);  // value: (2,(2,8)):(1,(4,8))
  auto sized = make_layout(make_shape(size<1>(base), rank(base), cosize(base)), LayoutRight{});  // value: (16,3,192):(576,192,1)
  auto turned = make_layout(reverse(shape(base)));  // value: (3,(2,8),4):(1,(3,6),48)
  auto wide = upcast<4>(base);  // value: (1,(2,8),3):(1,(1,2),16)
  auto narrow = recast_layout<float, half_t>(base);  // value: (8,(2,8),3):(1,(8,16),128)
  auto lone = tiled_divide(Layout<_128>{}, Shape<_16>{});  // value: ((16),(8)):((1),(16))
  auto raked = raked_product(Layout<Shape<_4, _32>, Stride<_32, _1>>{}, Layout<Shape<_1, _8>>{});  // value: ((1,4),(8,32)):((0,32),(128,1))
  auto common = max_common_layout(base, Layout<Shape<_8, _24>, Stride<_1, _16>>{});  // value: 8:1
  auto idle = nullspace(Layout<Shape<_2, _4>, Stride<_1, _0>>{});  // value: 4:2
  auto apart = coalesce(make_layout(make_shape(2, 4)));  // value: (2,4):(1,2)
  auto unswizzled = composition(Swizzle<0, 3, 3>{}, base);  // value: (4,(2,8),3):(1,(4,8),64)
}
