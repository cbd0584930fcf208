// Syntax that cannot be read costs its own statement, and is never reported.
#include <cute/tensor.hpp>
using namespace cute;

DECLARE_SOMETHING(@, not C++);  // hint: syntax-error

namespace outer {
struct Traits {
  int bits : 3, : 5;
  using Before = Layout<_2>;  // value: _2:_1
  static constexpr int broken = = 3;  // hint: syntax-error
  using After = Layout<_3>;  // value: _3:_1
};

void half_typed() {
  int n = 4;
  auto first = make_layout(n);  // value: 4:_1
  auto open = make_layout(make_shape(n,  // hint: syntax-error
  auto second = make_layout(n + 1);  // value: 5:_1
  n = $ # 7;  // hint: syntax-error
  auto third = make_layout(n);  // value: ?:_1
  if (n > 2) {
    auto ) stray = 1;  // hint: syntax-error
    auto bad = composition(Layout<Shape<_4, _4>, Stride<_3, _5>>{}, Layout<Int<20>, _3>{});  // expect: inadmissible-composition
  }
}
}  // namespace outer

void unclosed() {
  auto last = Layout<Shape<Shape<Shape<Int<2>, Int<6 / 2>>, _2>, Shape<Int<(8 >> 2)>, Int<1 + 1>>>>{};  // value: (((_2,_3),_2),(_2,_2)):(((_1,_2),_6),(_12,_24))
