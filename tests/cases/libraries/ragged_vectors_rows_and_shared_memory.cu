#include <torch/extension.h>

__global__ void clear_vectors(float* x, int n) {
  const int i = (blockIdx.x * 256 + threadIdx.x) * 4;
  if (i < n) *reinterpret_cast<float4*>(x + i) = make_float4(0, 0, 0, 0);  // expect: out-of-bounds
}

__global__ void clear_whole_vectors(float* x, int n) {
  const int i = (blockIdx.x * 256 + threadIdx.x) * 4;
  if (i + 3 < n) *reinterpret_cast<float4*>(x + i) = make_float4(0, 0, 0, 0);
}

__global__ void clear_rows(float* x, int width) {
  const int64_t row = blockIdx.x * 4 + threadIdx.y;
  for (int i = threadIdx.x; i < width; i += 32) x[row * width + i] = 0;  // expect: out-of-bounds
}

// The grid is capped, and the kernel does not loop.
__global__ void clear_some(float* x, int n) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i < n) x[i] = 0;  // expect: incomplete-coverage
}

// One element too many is no hole.
__global__ void clear_one_more(float* x, int n) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i <= n) x[i] = 0;  // expect: out-of-bounds
}

__global__ void stage(const float* x, int width) {
  extern __shared__ float row[];
  for (int i = threadIdx.x; i < width; i += 256) row[i] = x[i];  // expect: out-of-bounds
}

__global__ void one_for_each_warp(const float* x) {
  __shared__ float firsts[8];
  if (threadIdx.x % 32 == 0) firsts[threadIdx.x / 32] = x[0];  // expect: out-of-bounds
}

void flat(torch::Tensor x) {
  TORCH_CHECK(x.is_contiguous() && x.numel() < 1 << 30);
  const int n = x.numel();
  clear_vectors<<<(n + 1023) / 1024, 256>>>(x.data_ptr<float>(), n);
  clear_whole_vectors<<<(n + 1023) / 1024, 256>>>(x.data_ptr<float>(), n);
  clear_some<<<std::min((n + 255) / 256, 4096), 256>>>(x.data_ptr<float>(), n);
  clear_one_more<<<(n + 255) / 256, 256>>>(x.data_ptr<float>(), n);
}

void by_rows(torch::Tensor x) {
  TORCH_CHECK(x.is_contiguous() && x.size(1) <= 8192);
  const int width = x.size(1);
  clear_rows<<<(x.size(0) + 3) / 4, dim3(32, 4)>>>(x.data_ptr<float>(), width);
  stage<<<1, 256, width * 2>>>(x.data_ptr<float>(), width);
  one_for_each_warp<<<1, std::min(1024, width)>>>(x.data_ptr<float>());
}
