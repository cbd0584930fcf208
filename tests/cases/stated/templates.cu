#include <cute/tensor.hpp>
using namespace cute;

template <int Rows, int Columns>
struct Traits {
  using Tile = Layout<Shape<Int<Rows>, Int<Columns>>>;
};

// stridewise: assume Config = Traits<16, 4>, Element = half_t, kStages = 3
template <class Config, class Element, int kStages = 2>
__global__ void staged(int used) {
  /* stridewise: assume used in 0..=64 */
  auto tile = typename Config::Tile{};  // value: (_16,_4):(_1,_16)
  auto ring = make_layout(make_shape(Int<kStages>{}, Int<sizeof(Element)>{}));  // value: (_3,_2):(_1,_3)
  __shared__ Element storage[64];
  storage[used] = Element(0);  // expect: out-of-bounds
}

// stridewise: assume DEPTH = 8
auto from_a_macro = make_layout(Int<DEPTH>{});  // value: _8:_1
