#include <torch/extension.h>

struct Best {
  float value;
  int index;
};

__global__ void structs(float* y, const float* x) {
  __shared__ Best best[64];
  best[threadIdx.x] = Best{x[threadIdx.x], int(threadIdx.x)};
  const Best other = best[63 - threadIdx.x];  // expect: data-race
  y[threadIdx.x] = other.value;
}

__global__ void structs_after_a_barrier(float* y, const float* x) {
  __shared__ Best best[64];
  Best& other = best[63 - threadIdx.x];
  best[threadIdx.x] = Best{x[threadIdx.x], int(threadIdx.x)};
  __syncthreads();
  y[threadIdx.x] = other.value;
}

// No thread can tell more of `count` than another.
__global__ void counted(float* y, const float* x, int count) {
  __shared__ at::acc_type<at::Half, true> tile[64];
  if (count == 0) return;
  tile[threadIdx.x] = x[threadIdx.x];
  y[threadIdx.x] = tile[63 - threadIdx.x];  // expect: data-race
}

int count_of(const float* x);

void launch(torch::Tensor y, const float* x) {
  if (y.options().dtype() != torch::kFloat32) throw std::runtime_error("not f32");
  structs<<<1, 64>>>(y.data_ptr<float>(), x);
  structs_after_a_barrier<<<1, 64>>>(y.data_ptr<float>(), x);
  counted<<<1, 64>>>(y.data_ptr<float>(), x, count_of(x));
}
