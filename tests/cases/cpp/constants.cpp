// Constants from inline namespaces and library helpers, and spaced angle brackets. Each value is what g++ prints with CuTe 4.2.
#include <algorithm>
#include <cute/tensor.hpp>
#include <cutlass/fast_math.h>
using namespace cute;

namespace config {
inline namespace v1 {
enum class Major : int { K, MN };
enum Stages : unsigned char { kOne = 1, kTwo, kThree };
}  // namespace v1
}  // namespace config

template <config::Major, int Rows> struct Block { using type = Layout<Shape<Int<Rows>, _4>>; };
template <int Rows> struct Block<config::Major::K, Rows> { using type = Layout<Shape<Int<Rows>, _4>, Stride<_4, _1>>; };

template <size_t... I> auto powers(std::index_sequence<I...>) { return make_layout(make_shape(Int<(1 << I)>{}...)); }

int main() {
  auto doubling = powers(std::make_index_sequence<3>{});  // value: (_1,_2,_4):(_0,_1,_2)
  auto by_rows = Block<config::Major::K, config::kThree>::type{};  // value: (_3,_4):(_4,_1)
  auto by_columns = Block<config::v1::Major::MN, std::min({5, 6, 2})>::type{};  // value: (_2,_4):(_1,_2)
  auto helpers = Layout<Shape<Int<cutlass::log2_up<33>::value>, Int<cutlass::log2_up<32>::value>, Int<std::clamp(9, 1, 7)>>>{};  // value: (_6,_5,_7):(_1,_6,_30)
  auto aligned = Layout<Shape <Shape < _4,_8>,Shape < _2,_2>>, Stride<Stride<_32,_1>,Stride<_16,_8>>>{};  // value: ((_4,_8),(_2,_2)):((_32,_1),(_16,_8))
  auto compared = Layout<std::conditional_t<config::kThree < 8, Shape < _2, _3>, _5>>{};  // value: (_2,_3):(_1,_2)
}
