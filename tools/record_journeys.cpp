// Prints where CuTe puts each element of the GEMM in tests/cases/kernels/quiet_gemm_sm80.cu.
//
//   g++ -std=c++17 INCLUDES tools/record_journeys.cpp && ./a.out > tests/data/journeys.jsonl
//
// INCLUDES are those of CUTLASS and of CUDA. A line has a tensor, and for each of its elements, column by column, its
// steps as [space, thread, offset].
#include <cute/tensor.hpp>
#include <iostream>
#include <string>
#include <vector>
using namespace cute;

using Tile32x16 = Shape<_32, _16>;
using Steps = std::vector<std::string>;
constexpr int kThreads = 128;

// Adds a step to each element that `coordinates` names.
template <class Coordinates, class Offset>
void add(Steps& steps, const char* space, int thread, Coordinates coordinates, Offset offset) {
  for (int value = 0; value < size(coordinates); ++value) {
    auto [row, column] = coordinates(value);
    std::string& own = steps[row + 32 * column];
    own += std::string(own.empty() ? "" : ",") + "[\"" + space + "\"," + std::to_string(thread) + "," +
           std::to_string(int(offset(value, row, column))) + "]";
  }
}

void print_line(const char* name, const Steps& steps) {
  std::cout << "{\"name\":\"" << name << "\",\"steps\":[";
  for (const std::string& own : steps) std::cout << (&own == &steps[0] ? "[" : ",[") << own << "]";
  std::cout << "]}\n";
}

int main() {
  auto global = Layout<Tile32x16, Stride<_16, _1>>{};
  auto staged = composition(Swizzle<1, 3, 3>{}, global);
  auto load = make_tiled_copy(Copy_Atom<SM80_CP_ASYNC_CACHEALWAYS<uint64_t>, half_t>{},
                              Layout<Shape<_32, _4>, Stride<_4, _1>>{}, Layout<Shape<_1, _4>>{});
  auto mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_2, _2>>{}, Tile<_32, _32, _16>{});
  auto shared = make_tensor(make_smem_ptr(static_cast<half_t*>(nullptr)), staged);
  auto tile = make_identity_tensor(Tile32x16{});
  auto output = make_tensor(make_gmem_ptr(static_cast<float*>(nullptr)), Layout<Shape<_32, _32>, Stride<_32, _1>>{});
  auto in = [](auto layout) { return [=](int, int row, int column) { return layout(row, column); }; };
  auto held = [](auto fragment) { return [layout = fragment.layout()](int value, int, int) { return layout(value); }; };

  Steps a(32 * 16), b(32 * 16), c(32 * 32);
  for (int thread = 0; thread < kThreads; ++thread) {
    auto lane = mma.get_slice(thread);
    for (Steps* steps : {&a, &b}) {
      add(*steps, "global", thread, load.get_slice(thread).partition_S(tile), in(global));
      add(*steps, "shared", thread, load.get_slice(thread).partition_D(tile), in(staged));
    }
    for (const char* space : {"register", "mma"}) {
      add(a, space, thread, lane.partition_A(tile), held(lane.partition_fragment_A(shared)));
      add(b, space, thread, lane.partition_B(tile), held(lane.partition_fragment_B(shared)));
    }
    auto own = lane.partition_C(make_identity_tensor(output.shape()));
    add(c, "mma", thread, own, held(lane.partition_fragment_C(output)));
    add(c, "global", thread, own, in(output.layout()));
  }
  print_line("mA", a);
  print_line("mB", b);
  print_line("mC", c);
}
