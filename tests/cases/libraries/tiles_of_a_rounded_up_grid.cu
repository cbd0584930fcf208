#include <torch/extension.h>

__global__ void one_too_many(const float* x, float* y, int n) {
  const int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i > n) return;
  y[i] = x[i];  // expect: out-of-bounds
}

// There is one offset more than there are rows.
__global__ void lengths(const int* offsets, int* y, int n) {
  const int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) y[i] = offsets[i + 1] - offsets[i];
}

__global__ void rows_unguarded(float* y) {
  for (int j = 0; j < 16; j += 4) {
    y[(int64_t(blockIdx.x) * 16 + j + threadIdx.y) * 32 + threadIdx.x] = 0;  // expect: out-of-bounds
  }
}

__global__ void only_loads_guarded(const float* x, float* y, int n) {
  float values[4];
  for (int j = 0; j < 4; ++j) {
    const int64_t row = int64_t(blockIdx.x) * 16 + 4 * j + threadIdx.y;
    values[j] = row < n ? x[row * 32 + threadIdx.x] : 0;
  }
  for (int j = 0; j < 4; ++j) {
    y[(int64_t(blockIdx.x) * 16 + 4 * j + threadIdx.y) * 32 + threadIdx.x] = values[j];  // expect: out-of-bounds
  }
}

// Each block has a table of its own, which has nothing to do with its tile.
__global__ void tables(const float* x, float* y, int n) {
  const int64_t i = int64_t(blockIdx.x) * 256 + threadIdx.x;
  y[int64_t(blockIdx.x) * 512 + threadIdx.x] = i < n ? x[i] : 0;
}

__global__ void split(float* y) {
  const int64_t row = blockIdx.x / 2 * 8 + threadIdx.y;
  y[(row * 2 + blockIdx.x % 2) * 32 + threadIdx.x] = 0;  // expect: out-of-bounds
}

void launch(const float* x, float* y, int* offsets, int* counts, int n) {
  one_too_many<<<(n + 255) / 256, 256>>>(x, y, n);
  lengths<<<(n + 255) / 256, 256>>>(offsets, counts, n);
  rows_unguarded<<<(n + 15) / 16, dim3(32, 4)>>>(y);
  only_loads_guarded<<<(n + 15) / 16, dim3(32, 4)>>>(x, y, n);
  tables<<<(n + 255) / 256, 256>>>(x, y, n);
  split<<<2 * ((n + 7) / 8), dim3(32, 8)>>>(y);
}
