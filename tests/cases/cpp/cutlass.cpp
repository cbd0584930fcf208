// Sizes, strides and atoms that come from CUTLASS. Each value is what g++ prints with CUTLASS 4.2.
#include <cute/tensor.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/matrix_shape.h>
#include <cutlass/util/packed_stride.hpp>
using namespace cute;
using cutlass::gemm::collective::detail::ss_smem_selector;

template <int... N> constexpr int product_of() { return (N * ... * 1); }
template <class... T> constexpr bool any_wide() { return ((sizeof(T) > 2) || ...); }

int main() {
  using Block = cutlass::gemm::GemmShape<128, 64, 32>;
  auto block = Layout<Shape<Int<Block::kM>, Int<Block::kK>, Int<cutlass::MatrixShape<2, 5>::kColumn>>>{};  // value: (_128,_32,_5):(_1,_128,_4096)
  auto helpers = Layout<Shape<Int<cutlass::const_max(2, 3)>, Int<cutlass::ceil_div(7, 2)>, Int<log_2(32u)>>>{};  // value: (_3,_4,_5):(_1,_3,_12)
  auto folded = Layout<Shape<Int<product_of<2, 3>()>, Int<any_wide<half_t, float>() + 1>>>{};  // value: (_6,_2):(_1,_6)
  auto picked = make_layout(conditional_return<false>(_2{}, _3{}));  // value: _3:_1
  auto applied = cute::apply(make_shape(_2{}, _3{}), [](auto... n) { return make_layout(make_shape(n..., _4{})); });  // value: (_2,_3,_4):(_1,_2,_6)

  using StrideA = cutlass::gemm::TagToStrideA_t<cutlass::layout::RowMajor>;
  using StrideB = cutlass::detail::TagToStrideB<cutlass::layout::RowMajor>::type;
  auto a = make_layout(make_shape(6, 4, 1), cutlass::make_cute_packed_stride(StrideA{}, {6, 4, 1}));  // value: (6,4,1):(4,_1,0)
  auto b = make_layout(make_shape(6, 4, 2), cutlass::make_cute_packed_stride(StrideB{}, make_shape(6, 4, 2)));  // value: (6,4,2):(_1,6,24)

  auto k_major = ss_smem_selector<GMMA::Major::K, half_t, _128, Int<96>>();  // value: Sw<2,4,3>osmem_ptr[16b](unset)o(_8,_32):(_32,_1)
  auto mn_major = ss_smem_selector<GMMA::Major::MN, bfloat16_t, _128, _16>();  // value: Sw<3,4,3>osmem_ptr[16b](unset)o(_64,_8):(_1,_64)
  auto flagged = ComposedLayout<Swizzle<3, 4, 3>, smem_ptr_flag_bits<16>, Layout<Shape<_8, _64>, Stride<_64, _1>>>{};  // value: Sw<3,4,3>osmem_ptr[16b](unset)o(_8,_64):(_64,_1)
  alignas(1024) half_t storage[1024];
  Tensor tile = make_tensor(make_smem_ptr(storage), tile_to_shape(flagged, Shape<_16, _64>{}));  // value: ((_8,_2),(_64,_1)):((_64,_512),(_1,_0))
  Tensor moved = as_position_independent_swizzle_tensor(tile);  // value: Sw<3,3,3>o_0o((_8,_2),(_64,_1)):((_64,_512),(_1,_0))

  using Tiles = Shape<_128, Int<384>, _64>;
  auto mma = make_tiled_mma(GMMA::ss_op_selector<half_t, half_t, float, Tiles>(), Layout<Shape<_2, _1, _1>>{});
  Tensor sums = partition_fragment_C(mma, select<0, 1>(Tiles{}));  // value: ((_2,_2,_24),_1,_2):((_1,_2,_4),_0,_96)
  auto eight = make_tiled_mma(GMMA::rs_op_selector<float_e4m3_t, float_e4m3_t, float, Shape<_64, _64, _64>>());
  auto instruction = make_layout(decltype(eight)::AtomShape_MNK{});  // value: (_64,_64,_32):(_1,_64,_4096)
}
