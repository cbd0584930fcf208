// What the checks of a PyTorch extension say about its tensors, and what its factories allocate.
#include <cute/tensor.hpp>
#include <torch/extension.h>
using namespace cute;

void checked(torch::Tensor x, const at::Tensor& y, std::optional<at::Tensor> bias) {
  TORCH_CHECK(x.dim() == 2 && x.is_contiguous(), "x must be a matrix");
  TORCH_CHECK_EQ(x.size(-1), 8) << "x has " << x.size(-1) << " columns";
  TORCH_CHECK(y.sizes() == torch::IntArrayRef({x.size(0), 3}))
  float row[8];
  row[x.stride(0) - 1] = row[x.stride(1)] + row[y.size(y.dim() - 1)];
  row[x.stride(0)] = 0;      // expect: out-of-bounds
  row[y.sizes()[1] * 3] = 0;  // expect: out-of-bounds
  if (bias.has_value()) {
    TORCH_CHECK(bias->size(0) == 9);
    row[bias.value().size(0)] = 0;  // expect: out-of-bounds
  }
}

void made(torch::Tensor x) {
  auto halves = torch::dtype(torch::kHalf).device(torch::kCUDA);
  auto a = torch::empty({4, 6}, halves);
  auto b = torch::empty_like(a, a.options().dtype(at::ScalarType::Float));
  auto c = a.view({-1, 2}).transpose(0, 1);
  a.data_ptr<at::Half>()[23] = b.data_ptr<float>()[23];
  a.data_ptr<at::Half>()[24] = 0;            // expect: out-of-bounds
  static_cast<float*>(a.data_ptr())[12] = 0;  // expect: out-of-bounds
  b.data_ptr<float>()[b.numel()] = 0;         // expect: out-of-bounds
  float row[12];
  row[c.size(1) - c.stride(0)] = row[a.element_size() + b.element_size()];
  row[c.size(1)] = 0;  // expect: out-of-bounds
}

template <class T>
__global__ void corner(torch::PackedTensorAccessor32<T, 2, torch::RestrictPtrTraits> matrix) {
  matrix[threadIdx.x][matrix.size(1) - 1] = 0;
  matrix[threadIdx.x][6] = 0;  // expect: out-of-bounds
}

void accessed() {
  auto a = torch::zeros({4, 6});
  corner<<<1, 4>>>(a.packed_accessor32<float, 2, torch::RestrictPtrTraits>());
}

template <class T>
__global__ void staged(T* x) {
  __shared__ char bytes[128];
  reinterpret_cast<T*>(bytes)[threadIdx.x] = x[threadIdx.x];  // expect: out-of-bounds
}

template <class T>
__global__ void staged_narrow(T* x) {
  __shared__ char bytes[128];
  reinterpret_cast<T*>(bytes)[threadIdx.x] = x[threadIdx.x];
}

// Only `double` overruns the buffer.
void dispatched(torch::Tensor x) {
  AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "staged", [&] {
    staged<<<1, 32>>>(x.data_ptr<scalar_t>());
    if (x.element_size() < 8) staged_narrow<<<1, 32>>>(x.data_ptr<scalar_t>());
  });
}

__global__ void fill(float* x, int wide) {
  __shared__ float cells[32];
  cells[threadIdx.x] = 0;  // expect: out-of-bounds
}

// The file's own call is right, but Python may make the other.
void exported(torch::Tensor x, bool wide) {
  if (wide) fill<<<1, 64>>>(x.data_ptr<float>(), 1);
  else fill<<<1, 32>>>(x.data_ptr<float>(), 0);
}
void kept_private(bool wide) {
  float cells[2];
  if (wide) cells[2] = 0;
}
void own_calls() {
  exported(torch::empty({8}), false);
  kept_private(false);
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("exported", &exported, "fills x"); }
