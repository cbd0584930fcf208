// Each kernel rounds its warps' slots up to four before the row, and one launch does not.
#include <numeric>
#include <torch/extension.h>

__global__ void stage(const float* x, unsigned d, unsigned rounds) {
  extern __shared__ float memory[];
  float* row = memory + (blockDim.y + 3) / 4 * 4;
  for (unsigned round = 0; round < rounds; ++round) {
    const unsigned i = (round * blockDim.y + threadIdx.y) * 32 + threadIdx.x;
    if (i < d) row[i] = x[i];  // expect: out-of-bounds
  }
}

__global__ void stage_with_room(const float* x, unsigned d, unsigned rounds) {
  extern __shared__ float memory[];
  float* row = memory + (blockDim.y + 3) / 4 * 4;
  for (unsigned round = 0; round < rounds; ++round) {
    const unsigned i = (round * blockDim.y + threadIdx.y) * 32 + threadIdx.x;
    if (i < d) row[i] = x[i];
  }
}

void launch(const float* x, unsigned d) {
  const unsigned width = std::gcd(8u, d);
  if (width != 8 || d > 8192) return;
  const unsigned warps = (std::min(1024u, d / width) + 31) / 32, rounds = (d + 32 * warps - 1) / (32 * warps);
  stage<<<1, dim3(32, warps), (warps + d) * sizeof(float)>>>(x, d, rounds);
  stage_with_room<<<1, dim3(32, warps), ((warps + 3) / 4 * 4 + d) * sizeof(float)>>>(x, d, rounds);
}
