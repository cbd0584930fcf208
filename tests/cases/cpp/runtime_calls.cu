// Sizes and indices that pass through the CUDA runtime's other spellings.
#include <cooperative_groups.h>
#include <cuda_runtime.h>

struct Particle { float x, y, z; };
__constant__ float weights[8];

__global__ void move(Particle* particles, int* counts) {
  particles[threadIdx.x].x = 0;  // expect: out-of-bounds
  (particles + threadIdx.x / 2)->y = 0;
  Particle* end = &particles[64];
  atomicAdd(&counts[threadIdx.x], 1);  // expect: out-of-bounds
  atomicMax(counts + threadIdx.x % 64, 1);
}

__global__ void planes(float* x, int3 extents) {
  int z = blockIdx.x;
  x[z * extents.x * extents.y] = 0;  // expect: index-overflow
  x[int64_t(z) * extents.x * extents.y] = 0;
}

__global__ void by_address(float* x, int width) {
  int row = blockIdx.x;
  x[row * width] = 0;  // expect: index-overflow
}

__global__ void strided(float* x, int rows, int width) {
  for (int r = blockIdx.x; rows > r; r = r + gridDim.x) x[r * width] = 0;  // expect: index-overflow
  for (int r = 0, k = 0; r < rows; ++r, ++k) x[k * width] = 0;  // expect: index-overflow
}

// The type of the pointer is in a header that is not read, and the product overflows all the same.
__global__ void foreign(Unread arguments, int width) {
  int row = blockIdx.x;
  auto* narrow = arguments.data + row * width;  // expect: index-overflow
  auto* wide = arguments.data + int64_t(row) * width;
}

namespace cg = cooperative_groups;
__global__ void grouped(float* x, int* counts) {
  cg::thread_block block = cg::this_thread_block();
  counts[block.thread_rank()] = 0;  // expect: out-of-bounds
  counts[block.thread_index().x] = 0;
  if (cg::this_grid().thread_rank() < 64) counts[cg::this_grid().thread_rank()] = 0;
  int row = block.group_index().x;
  x[row * 32768] = 0;  // expect: index-overflow
}

// Another file instantiates it, perhaps never.
template <int N> __global__ void elsewhere() { __shared__ float tile[N]; }
extern template __global__ void elsewhere<1 << 20>();

struct alignas(16) Pack { float v[4]; };
struct Loose { float v[4]; };
__global__ void packs(float* x) {
  Pack off = *reinterpret_cast<Pack*>(x + 2);  // expect: misaligned-access
  Pack on = reinterpret_cast<Pack*>(x + 4)[threadIdx.x];
  Loose loose = *reinterpret_cast<Loose*>(x + 2);
}

__global__ void two_tiles() {
  __shared__ double a[64][64], b[64][64];  // expect: shared-memory-limit
}

void run(float* x, Unread arguments) {
  Particle* particles;
  int* counts;
  cudaMalloc(&particles, 64 * sizeof(Particle));
  cudaMalloc(&counts, 64 * sizeof(int));
  move<<<1, 128>>>(particles, counts);
  planes<<<4096, 1>>>(x, make_int3(1024, 1024, 4096));
  int width = 32768;
  void* addresses[] = {&x, &width};
  cudaLaunchKernel((void*)by_address, dim3(70000), dim3(1), addresses, 0, 0);
  grouped<<<70000, dim3(32, 4)>>>(x, counts);
  packs<<<1, 32>>>(x);
  strided<<<128, 1>>>(x, 70000, width);
  foreign<<<70000, 1>>>(arguments, width);

  float rows[4][8];
  cudaMemcpy(rows, x, sizeof rows, cudaMemcpyDeviceToHost);
  cudaMemcpy(rows, x, 64 * sizeof(float), cudaMemcpyDeviceToHost);  // expect: allocation-too-small
  cudaMemset(particles, 0, 65 * sizeof(Particle));  // expect: allocation-too-small
  cudaMemcpyToSymbol(weights, rows, sizeof weights);
  cudaMemcpyToSymbol(weights, rows, sizeof rows);  // expect: allocation-too-small
}
