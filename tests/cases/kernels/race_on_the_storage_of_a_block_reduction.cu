#include <cub/cub.cuh>

using Reduce = cub::BlockReduce<float, 256>;

__global__ void reused(const float* x, float* out) {
  __shared__ typename Reduce::TempStorage storage;
  float sum = Reduce(storage).Sum(x[threadIdx.x]);
  float most = Reduce(storage).Reduce(x[threadIdx.x], cub::Max());  // expect: data-race
  if (threadIdx.x == 0) *out = sum + most;
}

struct Shared {
  int count;
  typename Reduce::TempStorage reduce;
};

__global__ void in_a_loop(const float* x, float* out) {
  __shared__ Shared shared;
  float sum = 0;
  for (int i = 0; i < 4; ++i) sum += Reduce(shared.reduce).Sum(x[i * 256 + threadIdx.x]);  // expect: data-race
  if (threadIdx.x == 0) *out = sum;
}

__global__ void in_dynamic_memory(const float* x, float* out) {
  extern __shared__ unsigned char bytes[];
  auto& storage = reinterpret_cast<typename Reduce::TempStorage&>(bytes);
  float sum = 0;
  for (int i = 0; i < 4; ++i) sum += Reduce(storage).Sum(x[i * 256 + threadIdx.x]);  // expect: data-race
  if (threadIdx.x == 0) *out = sum;
}

__global__ void with_a_barrier(const float* x, float* out) {
  __shared__ typename Reduce::TempStorage storage;
  float sum = Reduce(storage).Sum(x[threadIdx.x]);
  __syncthreads();
  float most = Reduce(storage).Reduce(x[threadIdx.x], cub::Max());
  if (threadIdx.x == 0) *out = sum + most;
}

// The reduction is a barrier, but none follows the write of its result.
__global__ void two_storages(float* x) {
  __shared__ typename Reduce::TempStorage first, second;
  __shared__ float staged[256], total;
  staged[threadIdx.x] = x[threadIdx.x];
  float sum = Reduce(first).Sum(x[threadIdx.x]);
  sum += Reduce(second).Sum(staged[255 - threadIdx.x]);
  if (threadIdx.x == 0) total = sum;
  x[threadIdx.x] = total;  // expect: data-race
}

void run(float* x, float* out) {
  reused<<<1, 256>>>(x, out);
  in_a_loop<<<1, 256>>>(x, out);
  in_dynamic_memory<<<1, 256, 1024>>>(x, out);
  with_a_barrier<<<1, 256>>>(x, out);
  two_storages<<<1, 256>>>(x);
}
