#include <torch/extension.h>

// The second loop starts where the first ended, and its unsigned constant stands for -227.
void twist() {
  unsigned state[624], j;
  for (j = 0; j < 624u - 397u; j++) state[j] = state[j + 397u];
  for (; j < 623u; j++) state[j] = state[j + (397u - 624u)];
  state[j + 1] = 0;  // expect: out-of-bounds
}

void resized(int64_t count) {
  auto ids = torch::empty({1}, torch::kInt);
  ids.resize_({count});
  ids.data_ptr<int>()[5] = 0;
}

// However small the block is, its first thread gets past the end.
template <int Threads, int Items>
__global__ void clear_rows() {
  __shared__ int rows[16];
  for (int j = 0; j < Items; j++) rows[threadIdx.x + j * Threads] = 0;  // expect: out-of-bounds
}
template __global__ void clear_rows<64, 4>();

// One loop that runs too far is one fault.
__global__ void too_far() {
  float low[8], high[8];
  for (int i = 0; i < 100; i++) {
    low[i] = 0;  // expect: out-of-bounds
    high[i] = 0;
  }
}
