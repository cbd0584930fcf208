// Where a condition says that `d` is 64, it is.
#include <cassert>
#include <cute/tensor.hpp>

void asserted(int d) {
  float* early = new float[d];
  assert(d == 64);
  auto rows = cute::make_layout(cute::make_shape(8, d));  // value: (8,64):(_1,8)
  early[63] = 0;
  early[64] = 0;  // expect: out-of-bounds
}

void inside_a_branch(int d, int e) {
  float held[32];
  if (d == 64 && e > 0) {
    for (int i = 0; i < d; ++i) held[i] = 0;  // expect: out-of-bounds
  }
  for (int i = 0; i < d; ++i) held[i] = 0;
}

void after_a_return(int d) {
  float held[32];
  if (d != 64) return;
  for (int i = 0; i < d / 2; ++i) held[i] = 0;
  for (int i = 0; i <= d / 2; ++i) held[i] = 0;  // expect: out-of-bounds
}
