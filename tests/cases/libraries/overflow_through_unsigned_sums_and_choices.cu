#include <torch/extension.h>

// The thread's index is unsigned, so the signed product comes out right up to 2^32.
__global__ void clear(float* y, int n) {
  const int row = blockIdx.x;
  y[row * n + threadIdx.x] = 0;  // expect: index-overflow
}

// Only one side of the choice is narrow.
__global__ void clear_either(float* y, const int64_t* starts, int n, int mode) {
  const int row = blockIdx.x;
  const int64_t start = mode == 2 ? row * n : starts[row];  // expect: index-overflow
  y[start + threadIdx.x] = 0;
}

void launch(float* y, const int64_t* starts, int rows, int n, int mode) {
  clear<<<rows, 256>>>(y, n);
  clear_either<<<rows, 256>>>(y, starts, n, mode);
}
