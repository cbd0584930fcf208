// A cast pointer needs the alignment of its new type, which need not be that type's size.
#include <cuda_fp16.h>
#include <cutlass/array.h>

__global__ void casts(float const* in, __half* halves) {
  auto loose = reinterpret_cast<cutlass::Array<float, 4> const*>(in + 1)[threadIdx.x];
  auto strict = reinterpret_cast<cutlass::AlignedArray<float, 4> const*>(in + 1)[threadIdx.x];  // expect: misaligned-access
  auto again = *reinterpret_cast<float4 const*>(reinterpret_cast<cutlass::Array<float, 4> const*>(in + 1));  // expect: misaligned-access
  auto three = *reinterpret_cast<float3 const*>(in + threadIdx.x);

  half2 pair = *reinterpret_cast<half2*>(halves + 2 * threadIdx.x);
  pair = *reinterpret_cast<half2*>(halves + threadIdx.x);  // expect: misaligned-access
  if (threadIdx.x % 2 == 0) pair = *reinterpret_cast<half2*>(halves + threadIdx.x);

  extern __shared__ char raw[];
  reinterpret_cast<float*>(raw + 8)[threadIdx.x] = 0;
  reinterpret_cast<float*>(raw + 6)[threadIdx.x] = 0;  // expect: misaligned-access

  // Its banks do not matter, since it faults.
  __shared__ __align__(16) float padded[32][33];
  float4 row = *reinterpret_cast<float4*>(&padded[threadIdx.x][0]);  // expect: misaligned-access
}

void launch(float const* in, __half* halves) { casts<<<1, 32, 1024>>>(in, halves); }
