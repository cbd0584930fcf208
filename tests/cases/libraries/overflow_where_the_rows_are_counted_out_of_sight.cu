// A launch that is followed only in part must not hide what the kernel alone would show.
#include <torch/extension.h>

#include <algorithm>
#include <vector>

__global__ void rows_from_a_loop(float* y, int columns) {
  y[blockIdx.x * columns + threadIdx.x] = 0;  // expect: index-overflow
}

__global__ void rows_from_a_handle(float* y, int columns) {
  y[blockIdx.x * columns + threadIdx.x] = 0;  // expect: index-overflow
}

__global__ void capped_grid(float* y, int64_t count) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    y[i] = 0;  // expect: index-overflow
}

__global__ void grid_of_the_gpu(float* y, size_t count) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) y[i] = 0;
}

void by_loop(torch::Tensor y) {
  TORCH_CHECK(y.is_contiguous() && y.size(-1) >= 256);
  int rows = 1;
  for (int axis = 0; axis < y.dim() - 1; ++axis) rows *= y.size(axis);
  rows_from_a_loop<<<rows, 256>>>(y.data_ptr<float>(), y.size(-1));
}

struct Matrix {
  float* data;
  std::vector<size_t> shape;
};

void by_handle(const void* handle, const Matrix& other) {
  const Matrix& matrix = *reinterpret_cast<const Matrix*>(handle);
  if (matrix.shape == other.shape) rows_from_a_handle<<<matrix.shape[0], 256>>>(matrix.data, matrix.shape.back());
}

int processors();

void flat(float* y, int64_t count) {
  capped_grid<<<std::min((count + 255) / 256, 4096l), {256, 1, 1}>>>(y, count);
  grid_of_the_gpu<<<processors(), 256>>>(y, count);
}
