__device__ int quotient(int dividend, int divisor);

// The second factor is a remainder, although nothing shows it.
__global__ void by_head(float* x, int heads, int stride) {
  const int token = quotient(blockIdx.x, heads), head = blockIdx.x - token * heads;
  x[head * stride + threadIdx.x] = 0;
}

// With a width of 1 the loop would never end. That is no reason to think that no call fits the GPU.
template <int Width>
__global__ void in_steps(float* x, float* sums, const int* pages, int rows, int stride) {
  x[pages[blockIdx.x] * stride + threadIdx.x] = 0;  // expect: index-overflow
  for (int64_t row = threadIdx.x / (Width / 8); row < rows; row += 256 / (Width / 8)) sums[row * Width] = 0;
}

void launch(float* x, int blocks, int heads, int stride) { by_head<<<blocks, 128>>>(x, heads, stride); }
