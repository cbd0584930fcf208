#include <cute/tensor.hpp>

struct Pair { float2 low, high; };

// `pair` is each thread's own, whatever it is cast to.
__global__ void through_a_local(float4* y, const float4* x) {
  Pair pair;
  ((float4*)&pair)[0] = x[blockIdx.x * 32 + threadIdx.x];
  y[blockIdx.x * 32 + threadIdx.x] = ((float4*)&pair)[0];
}

struct Plan { float first[64], second[64]; };

// As bytes, a field stands for the place where it starts.
__global__ void over_two_fields() {
  __shared__ Plan plan;
  char* start = (char*)plan.first;
  auto both = cute::make_tensor(cute::make_smem_ptr((float*)start), cute::Layout<cute::Int<128>>{});  // hint: allocation-too-small
}

void launch(float4* y, const float4* x) {
  through_a_local<<<4, 32>>>(y, x);
  over_two_fields<<<1, 32>>>();
}
