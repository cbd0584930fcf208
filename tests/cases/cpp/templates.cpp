// Layouts that reach their names through templates. Each value is what g++ prints with CuTe 4.2.
#include <array>
#include <cute/tensor.hpp>
#include <tuple>
#include <type_traits>
using namespace cute;

template <int Rows, int Cols = 2 * Rows, class T = half_t>
struct Tile2D {
  using Element = T;
  static constexpr int kVec = 16 / sizeof(T);
  static constexpr bool kWide = Cols > 32;
  enum { kPad = kWide ? 8 : 0 };
  using Smem = Layout<Shape<Int<Rows>, Int<Cols>>, Stride<Int<Cols + kPad>, _1>>;
  typedef Layout<Shape<_1, Int<kVec>>> Values;
  template <int Stages>
  using Staged = decltype(tile_to_shape(Smem{}, Shape<Int<Rows>, Int<Cols>, Int<Stages>>{}));
  static constexpr auto threads() { return make_layout(make_shape(Int<Rows>{}, Int<Cols / kVec>{}), LayoutRight{}); }
};

template <int Rows, class Base = Tile2D<Rows>>
struct Doubled : Base {
  static constexpr int kVec = Base::kVec * 2;
  using Element = typename Base::Element;
};

template <class T, bool Transposed = false> struct Pick { using type = Layout<Shape<_2, _2>>; };
template <bool Transposed> struct Pick<float, Transposed> { using type = Layout<Shape<_4, _4>>; };
template <> struct Pick<float, true> { using type = Layout<Shape<_8, _8>, Stride<_8, _1>>; };
template <class T> struct Pick<T*, false> { using type = Layout<Int<sizeof(T)>>; };
template <class S, class D> struct Pick<Layout<S, D>, false> { using type = Layout<D>; };

template <int N> struct Log2 { static constexpr int value = 1 + Log2<N / 2>::value; };
template <> struct Log2<1> : std::integral_constant<int, 0> {};

template <int N, class = void> struct Step2 { using type = _1; };
template <int N> struct Step2<N, std::enable_if_t<(N > 4)>> { using type = _4; };

template <class T> constexpr int kLanes = 128 / sizeof_bits_v<T>;
template <int M, int N> using RowMajor = Layout<Shape<Int<M>, Int<N>>, Stride<Int<N>, _1>>;
template <int... Ns> using Compact = Layout<Shape<Int<Ns>...>>;
template <template <int, int> class L> struct Square { using type = L<4, 4>; };

template <class S, class D> auto flipped(Layout<S, D> const& l) { return make_layout(get<1>(l), get<0>(l)); }
template <int N> auto line(Int<N>) { return Layout<Int<N * 2>>{}; }
auto line(int n) { return make_layout(n * 3); }
auto line(int n, int step) { return make_layout(n, step); }
template <class T> auto line(T const*) { return Layout<Int<sizeof(T)>>{}; }
template <class E, class L> auto static_of(Tensor<E, L> const&) { return L{}; }
template <class... Extents> auto packed(Extents... extents) { return make_layout(make_shape(extents...)); }
template <class... Ts> auto counted(Ts const&...) { return Layout<Int<sizeof...(Ts)>>{}; }
template <class T, int N> auto over(T (&)[N]) { return Layout<Int<N>>{}; }
template <int N, std::enable_if_t<(N < 8), int> = 0> auto sized() { return Layout<_4>{}; }
template <int N, std::enable_if_t<(N >= 8), int> = 0> auto sized() { return Layout<_16>{}; }
template <class T> auto per_type() { return Layout<_1>{}; }
template <> auto per_type<double>() { return Layout<_8>{}; }

template <bool RowMajor, int N>
constexpr auto oriented() {
  if constexpr (RowMajor) {
    return make_layout(Shape<Int<N>, _4>{}, LayoutRight{});
  } else if constexpr (N == 2) {
    return Layout<_2>{};
  } else {
    return make_layout(Shape<Int<N>, _4>{}, LayoutLeft{});
  }
}

int main() {
  using Small = Tile2D<8>;
  using Large = Tile2D<16, 64, float>;
  auto small = Small::Smem{};  // value: (_8,_16):(_16,_1)
  auto large = typename Large::Smem();  // value: (_16,_64):(_72,_1)
  Large::Values values;  // value: (_1,_4):(_0,_1)
  auto staged = Small::template Staged<3>{};  // value: ((_8,_1),(_16,_1),(_1,_3)):((_16,_0),(_1,_0),(_0,_128))
  auto threads = Large::threads();  // value: (_16,_16):(_16,_1)
  auto inherited = Doubled<4>::Smem{};  // value: (_4,_8):(_8,_1)
  auto hidden = Layout<Int<Doubled<4>::kVec>>{};  // value: _16:_1
  auto primary = Pick<half_t>::type{};  // value: (_2,_2):(_1,_2)
  auto partial = Pick<float>::type{};  // value: (_4,_4):(_1,_4)
  auto full = Pick<float, true>::type{};  // value: (_8,_8):(_8,_1)
  auto pointed = Pick<double*>::type{};  // value: _8:_1
  auto matched = Pick<Layout<Shape<_2, _4>, Stride<_3, _5>>>::type{};  // value: (_3,_5):(_1,_3)
  auto recursive = Layout<Int<Log2<64>::value>>{};  // value: _6:_1
  auto enabled = Layout<Shape<Step2<2>::type, Step2<8>::type>>{};  // value: (_1,_4):(_0,_1)
  auto variable = Layout<Shape<Int<kLanes<half_t>>, Int<kLanes<uint4_t>>>>{};  // value: (_8,_32):(_1,_8)
  auto aliased = RowMajor<3, 5>{};  // value: (_3,_5):(_5,_1)
  auto expanded = Compact<2, 3, 4>{};  // value: (_2,_3,_4):(_1,_2,_6)
  auto higher = Square<RowMajor>::type{};  // value: (_4,_4):(_4,_1)
  auto chosen = conditional_t<sizeof(Large::Element) < 4, Layout<_2>, Layout<_3>>{};  // value: _3:_1
  auto same = std::conditional<std::is_same_v<Small::Element, cutlass::half_t>, Layout<_5>, Layout<_6>>::type{};  // value: _5:_1
  auto differs = std::conditional_t<std::is_same<int, unsigned>::value, Layout<_5>, Layout<_6>>{};  // value: _6:_1
  auto deduced = flipped(aliased);  // value: (_5,_3):(_1,_5)
  float numbers[12];
  auto by_static = line(_4{});  // value: _8:_1
  auto by_int = line(4);  // value: 12:_1
  auto by_count = line(4, 7);  // value: 4:7
  auto by_pointer = line(&numbers[0]);  // value: _4:_1
  auto of_tensor = static_of(make_tensor(&numbers[0], RowMajor<3, 4>{}));  // value: (_3,_4):(_4,_1)
  auto pack = packed(_2{}, 3, _4{});  // value: (_2,3,_4):(_1,_2,6)
  auto count = counted(1, 2.0f, _3{});  // value: _3:_1
  auto array = over(numbers);  // value: _12:_1
  auto narrow = sized<2>();  // value: _4:_1
  auto wide = sized<9>();  // value: _16:_1
  auto general = per_type<float>();  // value: _1:_0
  auto special = per_type<double>();  // value: _8:_1
  auto rows = oriented<true, 3>();  // value: (_3,_4):(_4,_1)
  auto columns = oriented<false, 3>();  // value: (_3,_4):(_1,_3)
  auto [m, n] = shape(aliased);
  auto bound = make_layout(make_shape(n, m));  // value: (_5,_3):(_1,_5)
  auto rebuilt = Layout<decltype(shape(large)), Stride<_1, decltype(m * n)>>{};  // value: (_16,_64):(_1,_15)
  auto element = Layout<tuple_element_t<1, Shape<_2, _7>>>{};  // value: _7:_1
  auto member = Layout<Int<decltype(size(aliased))::value + cosize_v<Large::Smem> + rank_v<Large::Smem>>>{};  // value: _1161:_1
  auto twice = [](auto layout) { return make_layout(layout, layout); };
  auto lambda = twice(Layout<_3, _2>{});  // value: (_3,_3):(_2,_2)
  auto given = Layout<Shape<int, _4>, Stride<_4, _1>>(make_shape(9, _4{}));  // value: (9,_4):(_4,_1)
  Layout<Shape<int, int>, Stride<int64_t, _1>> declared{{6, 5}, {5, _1{}}};  // value: (6,5):(5,_1)
  auto guided = Layout(make_shape(_2{}, 3), make_stride(3, _1{}));  // value: (_2,3):(3,_1)
}
