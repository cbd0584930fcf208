// Raw pointers show no extents, but a grid that is rounded up shows how many items there are.
__global__ void unguarded(float* y, const float* x) {
  const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  y[i] = x[i];  // expect: out-of-bounds
}

__global__ void by_rows(float* y, const float* scales, size_t columns) {
  const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  y[i / columns * columns + i % columns] *= 2;  // expect: out-of-bounds
}

__global__ void whole_blocks(float* y) { y[size_t(blockIdx.x) * blockDim.x + threadIdx.x] = 0; }

__global__ void rounded_down(float* y) { y[size_t(blockIdx.x) * blockDim.x + threadIdx.x] = 0; }

__global__ void two_sizes(float* a, float* b, size_t count_a, size_t count_b) {
  const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < count_a) a[i] = 0;
  if (i < count_b) b[i] = 0;
}

void launch(float* y, float* x, size_t rows, size_t columns) {
  unguarded<<<(rows + 255) / 256, 256>>>(y, x);
  by_rows<<<(rows * columns - 1) / 512 + 1, 512>>>(y, x, columns);
  rounded_down<<<rows / 256, 256>>>(y);
  two_sizes<<<(rows + columns + 255) / 256, 256>>>(y, x, rows, columns);
  if (rows % 256 == 0) whole_blocks<<<(rows + 255) / 256, 256>>>(y);
}
