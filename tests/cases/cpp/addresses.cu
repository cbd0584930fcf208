// Pointers as integers.
#include <cstdint>

__global__ void swizzled() {
  __shared__ float tile[64];
  uintptr_t address = reinterpret_cast<uintptr_t>(tile + threadIdx.x);
  *reinterpret_cast<float*>(address ^ 128) = 0;
  *reinterpret_cast<float*>(address ^ 256) = 0;  // expect: out-of-bounds
  float* rounded = reinterpret_cast<float*>((uintptr_t(tile + 61) + 15) & ~uintptr_t(15));
  *rounded = 0;  // expect: out-of-bounds
}

__global__ void tested(float* own, const float* given) {
  float* row = own + 5 * threadIdx.x;
  if ((uintptr_t(row) & 15) == 0) *reinterpret_cast<float4*>(row) = {};
  if (uintptr_t(row) % 8 == 0) *reinterpret_cast<float4*>(row) = {};  // expect: misaligned-access
  if ((uintptr_t(row) | uintptr_t(given)) % 16 == 0) *reinterpret_cast<float4*>(row) = {};
}

__global__ void one_by_one() {
  __shared__ float cells[8];
  cells[threadIdx.x] = 0;  // expect: out-of-bounds
}

void launch(const float* given) {
  float* own;
  cudaMalloc(&own, 1024);
  swizzled<<<1, 32>>>();
  tested<<<1, 32>>>(own, given);
  // A caller's pointer may have any alignment.
  if (reinterpret_cast<uintptr_t>(given) % 16 != 0) one_by_one<<<1, 32>>>();
}
