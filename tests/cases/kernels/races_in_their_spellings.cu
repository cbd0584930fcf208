// Races as CUDA spells them, each beside the idiom that is right.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

__global__ void scalar(const float* in, float* out) {
  __shared__ float mean;
  if (threadIdx.x == 0) mean = in[0];
  out[threadIdx.x] = mean;  // expect: data-race
}

__global__ void scalar_from_all(const float* in, float* out) {
  __shared__ float mean;
  mean = in[0];
  out[threadIdx.x] = mean;
}

__device__ float block_sum(float x) {
  __shared__ float of_warp[4];
  for (int step = 16; step > 0; step /= 2) x += __shfl_xor_sync(~0u, x, step);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = x;  // expect: data-race
  __syncthreads();
  return of_warp[0] + of_warp[1] + of_warp[2] + of_warp[3];
}

__global__ void two_sums(float* x) {
  float mean = block_sum(x[threadIdx.x]);
  x[threadIdx.x] = block_sum(x[threadIdx.x] - mean);
}

__device__ float swapped(float x) { return __shfl_xor_sync(~0u, x, 1); }
__device__ double swapped(double x) { return __shfl_xor_sync(~0u, x, 1); }

// It is not known which overload is meant, so the call may be a barrier.
__global__ void through_an_overload(float* x) {
  __shared__ float row[128];
  row[threadIdx.x] = x[threadIdx.x];
  float other = swapped(expf(x[0]));
  x[threadIdx.x] = row[threadIdx.x ^ 1] + other;
}

__global__ void grouped(float* x) {
  __shared__ float row[128];
  auto block = cooperative_groups::this_thread_block();
  row[block.thread_rank()] = x[threadIdx.x];
  block.sync();
  x[threadIdx.x] = row[127 - threadIdx.x];
}

template <int Left>
__global__ void two_groups(const float4* in, float4* out) {
  __shared__ float4 stages[2][128];
  for (int stage = 0; stage < 2; ++stage) {
    unsigned to = __cvta_generic_to_shared(&stages[stage][threadIdx.x]);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(in + 128 * stage + threadIdx.x));
    asm volatile("cp.async.commit_group;");
  }
  asm volatile("cp.async.wait_group %0;" ::"n"(Left));
  asm volatile("bar.sync 0;");
  out[threadIdx.x] = stages[0][127 - threadIdx.x];
  if (Left > 1) return;
  out[128 + threadIdx.x] = stages[1][threadIdx.x];  // expect: data-race
}

__global__ void flag(float* x) {
  __shared__ float value[1];
  __shared__ volatile int is_ready[1];
  if (threadIdx.x == 0) is_ready[0] = 0;
  __syncthreads();
  if (threadIdx.x == 0) {
    value[0] = x[0];
    __threadfence_block();
    is_ready[0] = 1;
  }
  while (!is_ready[0]) {}
  x[threadIdx.x] = value[0];
}

__global__ void half_a_tile(const float* in, float* out) {
  __shared__ float row[256];
  row[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = row[threadIdx.x] + row[threadIdx.x + 128];  // expect: incomplete-coverage
}

__global__ void one_place_for_all(const float* in, float* out) {
  out[threadIdx.x] = 2 * in[blockIdx.x * 128 + threadIdx.x];  // expect: data-race
}

void run(float* x, float* y, float4* u, float4* v) {
  scalar<<<1, 128>>>(x, y);
  scalar_from_all<<<1, 128>>>(x, y);
  two_sums<<<1, 128>>>(x);
  through_an_overload<<<1, 128>>>(x);
  grouped<<<1, 128>>>(x);
  two_groups<1><<<1, 128>>>(u, v);
  flag<<<1, 128>>>(x);
  half_a_tile<<<1, 128>>>(x, y);
  one_place_for_all<<<4, 128>>>(x, y);
}
