#include <cute/tensor.hpp>
using namespace cute;

template <int N>
struct Tiled {
  using Layout = decltype(tile_to_shape(cute::Layout<Shape<_8, _64>>{}, Shape<_32, Int<N>>{}));
};

using Chosen = std::conditional_t<true, Tiled<64>, Tiled<8>>;
auto layout = typename Chosen::Layout{};  // value: ((_8,_4),(_64,_1)):((_1,_512),(_8,_0))
