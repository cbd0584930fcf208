// The wrapper makes a contiguous copy, and hands the kernel the tensor that it was given.
#include <torch/extension.h>

__global__ void twice(const float* x, float* y, int64_t n) {
  const int64_t i = int64_t{blockIdx.x} * 256 + threadIdx.x;
  if (i < n) y[i] = 2 * x[i];  // expect: assumed-contiguous
}

__global__ void thrice(const float* x, float* y, int64_t n) {
  const int64_t i = int64_t{blockIdx.x} * 256 + threadIdx.x;
  if (i < n) y[i] = 3 * x[i];
}

torch::Tensor passes_original(torch::Tensor x) {
  auto packed = x.contiguous();
  auto y = torch::empty_like(packed);
  twice<<<(x.numel() + 255) / 256, 256>>>(x.data_ptr<float>(), y.data_ptr<float>(), x.numel());
  return y;
}

torch::Tensor passes_copy(torch::Tensor x) {
  auto packed = x.contiguous();
  auto y = torch::empty_like(packed);
  thrice<<<(x.numel() + 255) / 256, 256>>>(packed.data_ptr<float>(), y.data_ptr<float>(), x.numel());
  return y;
}
