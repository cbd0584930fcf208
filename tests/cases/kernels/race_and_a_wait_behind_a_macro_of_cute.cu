#include <cute/tensor.hpp>

template <int N>
__device__ void wait_for_groups() {
#if defined(CUTE_ARCH_CP_ASYNC_SM80_ENABLED)
  asm volatile("cp.async.wait_group %0;\n" ::"n"(N));
#endif
}

__global__ void waits(float* x) {
  __shared__ float staged[128];
  __pipeline_memcpy_async(&staged[threadIdx.x], &x[threadIdx.x], 4);
  __pipeline_commit();
  wait_for_groups<0>();
  __syncthreads();
  x[threadIdx.x] = staged[127 - threadIdx.x];
}

__global__ void leaves_one_group(float* x) {
  __shared__ float staged[128];
  __pipeline_memcpy_async(&staged[threadIdx.x], &x[threadIdx.x], 4);
  __pipeline_commit();
  wait_for_groups<1>();
  __syncthreads();
  x[threadIdx.x] = staged[127 - threadIdx.x];  // expect: data-race
}

void run(float* x) {
  waits<<<1, 128>>>(x);
  leaves_one_group<<<1, 128>>>(x);
}
