// Limits that a kernel sets itself, and launches whose sizes the code does not show.
#include <cassert>
#include <cuda_runtime.h>

template <int kThreads>
__global__ void __launch_bounds__(kThreads, 2) bounded(int n = {}) {}
__global__ void __launch_bounds__(64) only_declared();
__global__ void __cluster_dims__(2, 1, 1) paired() {}
__global__ void any() {}

int main() {
  bounded<128><<<1, 128>>>(0);
  bounded<128><<<1, dim3(32, 8)>>>(0);  // expect: launch-limit
  paired<<<6, 32>>>();
  paired<<<7, 32>>>();  // expect: launch-limit
  any<<<1, dim3(1, 1, 128)>>>();  // expect: launch-limit
}

void rows_on_y(int rows, int columns) {
  any<<<dim3((columns + 255) / 256, rows), 256>>>();  // expect: launch-limit
}

void rows_checked(int rows, int columns) {
  assert(rows <= 65535);
  any<<<dim3((columns + 255) / 256, rows), 256>>>();
}

void heads_on_y(int tokens, int heads) {
  any<<<dim3(tokens, heads), 256>>>();  // hint: launch-limit
}

void tiles_on_y(int rows, int columns) {
  any<<<dim3((columns + 63) / 64, (rows + 63) / 64), 256>>>();  // hint: launch-limit
}
