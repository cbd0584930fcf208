// A PyTorch extension: the sizes are not known, so overflow is a hint, and other faults still show.
#include <cute/tensor.hpp>
#include <memory>
#include <torch/extension.h>
using namespace cute;

template <class T>
__global__ void scale_rows(T* x, int columns) {
  x[blockIdx.x * columns + threadIdx.x] *= 2;  // expect: index-overflow
}

void scale(torch::Tensor x, const at::Tensor& weights) {
  TORCH_CHECK(x.is_cuda(), "x must be on the GPU");
  auto rows = x.size(0), columns = x.size(1);
  auto matrix = make_layout(make_shape(rows, columns), make_stride(x.stride(0), _1{}));  // value: (?,?):(?,_1)
  auto staging = std::make_unique<float[]>(x.size(0));
  auto per_row = make_tensor(staging.get(), rows);
  auto twice = make_tensor(staging.get(), make_shape(rows, _2{}));  // expect: allocation-too-small
  std::unique_ptr<float[]> owned(new float[8]);
  auto over_owned = make_tensor(owned.get(), _16{});  // expect: allocation-too-small
  scale_rows<<<rows, 128>>>(x.data_ptr<at::Half>(), columns);
}

struct Sizes { int count = 0; };
struct Packet { int length; float data[1]; };

void read_elsewhere(Packet* packet) {
  Sizes sizes;
  load_sizes(&sizes);
  auto loaded = make_tensor(new float[sizes.count], _16{});
  packet->data[5] = 0;
}

__global__ void vectors(float* x, int pitch) {
  reinterpret_cast<float4*>(x)[threadIdx.x] = reinterpret_cast<float4*>(x + 4 * pitch)[threadIdx.x];
  float4 shifted = reinterpret_cast<const float4*>(x + 1)[threadIdx.x];  // expect: misaligned-access
  float2 by_row = *reinterpret_cast<float2*>(&x[threadIdx.x * pitch]);  // expect: misaligned-access
  if (pitch % 4 == 0) reinterpret_cast<float4&>(x[threadIdx.x * pitch]) = shifted;
  if (threadIdx.x % 4 == 0) reinterpret_cast<float4&>(x[threadIdx.x]) = shifted;
}

__global__ void unknown_pitch(float* x, int pitch) {
  float2 by_row = *reinterpret_cast<float2*>(&x[size_t(threadIdx.x) * pitch]);
}

void launch(float* x) { vectors<<<1, 32>>>(x, 33); }
