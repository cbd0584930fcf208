#include <torch/extension.h>

// The row lies behind one partial sum for each warp.
__global__ void behind_sums(int width) {
  extern __shared__ float shared[];
  const int at = 4 * (threadIdx.x + 32 * threadIdx.y);
  if (at < width) *reinterpret_cast<float4*>(shared + blockDim.y + at) = {};  // expect: misaligned-access
}

__global__ void behind_padded_sums(int width) {
  extern __shared__ float shared[];
  const int at = 4 * (threadIdx.x + 32 * threadIdx.y);
  if (at < width) *reinterpret_cast<float4*>(shared + (blockDim.y + 3) / 4 * 4 + at) = {};
}

void launch(int width) {
  TORCH_CHECK(width % 4 == 0 && width <= 4096);
  const int warps = (width / 4 + 31) / 32;
  behind_sums<<<1, dim3(32, warps), (warps + width) * sizeof(float)>>>(width);
  behind_padded_sums<<<1, dim3(32, warps), (32 + width) * sizeof(float)>>>(width);
}

__global__ void clear(int width) {
  extern __shared__ float row[];
  for (int i = threadIdx.x; i < width; i += 256) row[i] = 0;
}

void any_width(torch::Tensor x) {
  clear<<<x.size(0), 256, x.size(1) * sizeof(float)>>>(x.size(1));  // expect: shared-memory-limit
}

void short_rows(torch::Tensor x) {
  TORCH_CHECK(x.size(1) <= 8192);
  clear<<<x.size(0), 256, x.size(1) * sizeof(float)>>>(x.size(1));
}
