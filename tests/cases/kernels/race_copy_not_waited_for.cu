// A barrier does not wait for `cp.async`, and the lanes of a warp need not run in step.
#include <cute/tensor.hpp>
using namespace cute;

__global__ void reverse(const float* in, float* out) {
  __shared__ float stored[128];
  Tensor tile = make_tensor(make_smem_ptr(stored), Shape<_128>{});
  Tensor source = make_tensor(make_gmem_ptr(in), Shape<_128>{});
  auto load = make_tiled_copy(Copy_Atom<SM80_CP_ASYNC_CACHEALWAYS<float>, float>{}, Layout<_128>{}, Layout<_1>{});
  auto mine = load.get_slice(threadIdx.x);
  copy(load, mine.partition_S(source), mine.partition_D(tile));
  __syncthreads();
  out[threadIdx.x] = tile(127 - threadIdx.x);  // expect: data-race
}

__global__ void swap(float* data) {
  __shared__ float pair[32];
  pair[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = pair[threadIdx.x ^ 1];  // expect: data-race
}

void run(float* in, float* out) {
  reverse<<<1, 128>>>(in, out);
  swap<<<1, 32>>>(out);
}
