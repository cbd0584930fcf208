struct Array;
struct Context;
int64_t count_elements(const Array* array);

struct Sizes {
  dim3 grid, block;
  Sizes(const dim3& blocks, const dim3& threads, size_t, cudaStream_t) : grid(blocks), block(threads) {}
  Sizes(const dim3& blocks, const dim3& threads, int, cudaStream_t) : grid(blocks), block(threads) {}
};

__global__ void narrow(float* y, int64_t count) {
  const int64_t i = blockIdx.x * blockDim.x + threadIdx.x;  // expect: index-overflow
  if (i < count) y[i] = 0;
}

__global__ void unguarded(float* y, int64_t width) {
  const int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i % width == 0) y[i / width] = 0;  // expect: out-of-bounds
}

// With one block of one thread, which is what the fields start as, the row would be -1.
__global__ void in_any_grid(float* y) {
  __shared__ float rows[4];
  rows[threadIdx.y - 1 + (threadIdx.y == 0 && blockDim.y > 1)] = y[0];
}

void launch(float* y, const Array* array, int64_t width, Context& context) {
  const int64_t count = count_elements(array);
  const Sizes sizes(dim3((count + 255) / 256), dim3(256), 0, context.stream());
  narrow<<<sizes.grid, sizes.block>>>(y, count);
  unguarded<<<sizes.grid, sizes.block>>>(y, width);
  const Sizes either(dim3(1), dim3(1, 4), context.bytes(), context.stream());
  in_any_grid<<<either.grid, either.block>>>(y);
}
