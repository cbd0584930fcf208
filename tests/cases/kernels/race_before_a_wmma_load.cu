// Waiting for the grid before this one does not bring the threads of a block together.
#include <cuda_fp16.h>
#include <mma.h>
using namespace nvcuda;

template <bool Meets>
__device__ void fill(half* tiles, const half* x) {
  for (int i = threadIdx.x; i < 512; i += 64) tiles[i] = x[i];
  cudaGridDependencySynchronize();
  if (Meets) __syncthreads();
}

__device__ void keep(float* y, wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major>& a) {
  y[threadIdx.x] = __half2float(a.x[0]);
}

__global__ void racing(const half* x, float* y) {
  __shared__ alignas(32) half tiles[512];
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
  fill<false>(tiles, x);
  wmma::load_matrix_sync(a, tiles + threadIdx.x / 32 * 256, 16);  // expect: data-race
  keep(y, a);
}

__global__ void ordered(const half* x, float* y) {
  __shared__ alignas(32) half tiles[512];
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
  fill<true>(tiles, x);
  wmma::load_matrix_sync(a, tiles + threadIdx.x / 32 * 256, 16);
  keep(y, a);
}

int main(int, char** argv) {
  half* x;
  float* y;
  cudaMalloc(&x, 512 * sizeof(half));
  cudaMalloc(&y, 64 * sizeof(float));
  if (argv[1][0] == '0') racing<<<1, 64>>>(x, y);
  else ordered<<<1, 64>>>(x, y);
  return cudaDeviceSynchronize();
}
