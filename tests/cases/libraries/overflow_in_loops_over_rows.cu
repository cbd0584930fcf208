#include <torch/extension.h>

__global__ void sum_columns(const float* x, float* y, int rows, int columns) {
  const int column = blockIdx.x * 256 + threadIdx.x;
  if (column >= columns) return;
  float sum = 0;
  for (int row = 0; row < rows; ++row) sum += x[row * columns + column];  // expect: index-overflow
  y[column] = sum;
}

__global__ void clear_sequences(float* x, const int* starts, int width) {
  const int start = starts[blockIdx.x], end = starts[blockIdx.x + 1];
  for (int token = start; token < end; ++token) {
    for (int i = threadIdx.x; i < width; i += 256) x[token * width + i] = 0;  // expect: index-overflow
  }
}

// Integers of the data's own shape are no table.
__global__ void round_down(const float* x, int64_t* y, int width) {
  const int row = blockIdx.x;
  for (int i = threadIdx.x; i < width; i += 256) y[row * width + i] = x[int64_t{row} * width + i];  // expect: index-overflow
}

__global__ void clear_few(float* x, int width) {
  const int row = blockIdx.x;
  for (int i = threadIdx.x; i < width; i += 256) x[row * width + i] = 0;  // hint: index-overflow
}

void launch(float* x, float* y, int64_t* z, const int* starts, int rows, int columns) {
  sum_columns<<<(columns + 255) / 256, 256>>>(x, y, rows, columns);
  clear_sequences<<<rows, 256>>>(x, starts, columns);
  round_down<<<rows, 256>>>(x, z, columns);
}

// The count of elements bounds the extents, whatever the rank is.
void launch(torch::Tensor x) {
  TORCH_CHECK(x.is_contiguous() && x.numel() <= INT_MAX);
  clear_few<<<x.size(0), 256>>>(x.data_ptr<float>(), x.size(1));
}
