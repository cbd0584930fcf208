// Syntax that cannot be read costs its own statement, and is never reported.
#include <cute/tensor.hpp>
using namespace cute;

DECLARE_SOMETHING(@, not C++);

namespace outer {
struct Traits {
  int bits : 3, : 5;
  using Before = Layout<_2>;  // value: 2:1
  static constexpr int broken = = 3;
  using After = Layout<_3>;  // value: 3:1
};

void half_typed() {
  int n = 4;
  auto first = make_layout(n);  // value: 4:1
  auto open = make_layout(make_shape(n,
  auto second = make_layout(n + 1);  // value: 5:1
  n = $ # 7;
  auto third = make_layout(n);  // value: ?:1
  if (n > 2) {
    auto ) stray = 1;
    auto bad = composition(Layout<Shape<_4, _4>, Stride<_3, _5>>{}, Layout<Int<20>, _3>{});  // expect: inadmissible-composition
  }
}
}  // namespace outer

void unclosed() {
  auto last = Layout<Shape<Shape<Shape<Int<2>, Int<6 / 2>>, _2>, Shape<Int<(8 >> 2)>, Int<1 + 1>>>>{};  // value: (((2,3),2),(2,2)):(((1,2),6),(12,24))
