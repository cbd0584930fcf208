#include <torch/extension.h>

__global__ void checked(float* y, int width) {
  extern __shared__ float scales[];
  for (int v = threadIdx.x; v < width / 16; v += blockDim.x) y[v] = scales[v * 16 / 128];
}

__global__ void unchecked(float* y, int width) {
  extern __shared__ float scales[];
  for (int v = threadIdx.x; v < width / 16; v += blockDim.x) y[v] = scales[v * 16 / 128];  // expect: out-of-bounds
}

void launch(torch::Tensor x, int64_t hidden) {
  TORCH_CHECK(hidden % 128 == 0 && x.size(1) == hidden);
  checked<<<1, 256, x.size(1) / 128 * 4>>>(x.data_ptr<float>(), x.size(1));
}

void launch(torch::Tensor x) { unchecked<<<1, 256, x.size(1) / 128 * 4>>>(x.data_ptr<float>(), x.size(1)); }  // hint: shared-memory-limit
