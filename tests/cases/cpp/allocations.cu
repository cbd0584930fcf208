// Buffers from every allocator, against the layouts and indices that use them.
#include <cute/tensor.hpp>
#include <thrust/device_vector.h>
#include <vector>
using namespace cute;

template <class T>
T* device_buffer(size_t count) {
  T* p;
  cudaMalloc(&p, count * sizeof(T));
  return p;
}
void allocate_bytes(float** p, size_t bytes) { cudaMallocManaged(p, bytes); }
void allocate_into(float*& p, size_t count) { cudaMallocHost(&p, count * sizeof *p); }

struct Workspace {
  double* sums;
  explicit Workspace(int n) { cudaMalloc(&sums, n * sizeof(float)); }
};

void host_buffers(int m, int n) {
  auto matrix = make_layout(make_shape(m, n));
  auto fits = make_tensor(device_buffer<half_t>(size(matrix)), matrix);
  auto one_row = make_tensor(device_buffer<half_t>(m), matrix);  // expect: allocation-too-small
  float *counted_in_elements, *by_reference;
  allocate_bytes(&counted_in_elements, m * n);
  allocate_into(by_reference, cosize(matrix));
  auto quarter = make_tensor(counted_in_elements, matrix);  // expect: allocation-too-small
  auto whole = make_tensor(by_reference, matrix);
  Workspace workspace(n);
  auto half = make_tensor(make_gmem_ptr(workspace.sums), n);  // expect: allocation-too-small

  auto padded = make_layout(make_shape(8, 8), make_stride(9, _1{}));
  auto by_size = make_tensor((float*)malloc(size(padded) * sizeof(float)), padded);  // expect: allocation-too-small
  auto by_cosize = make_tensor(static_cast<float*>(calloc(cosize(padded), sizeof(float))), padded);
  auto by_new = make_tensor(new int[70], padded);  // expect: allocation-too-small
  std::vector<float> host(64);
  auto before = make_tensor(host.data(), padded);  // expect: allocation-too-small
  thrust::device_vector<float> device = host;
  auto copied = make_tensor(thrust::raw_pointer_cast(device.data()), padded);  // expect: allocation-too-small
  host.resize(71);
  auto after = make_tensor(&host[0], padded);
  auto shifted = make_tensor(host.data() + 1, padded);  // expect: allocation-too-small
  std::vector<float> grown;
  grown.push_back(0);
  auto unknown = make_tensor(grown.data(), padded);
  cudaMemcpy(device.data().get(), host.data(), host.size() * sizeof(float), cudaMemcpyHostToDevice);  // expect: allocation-too-small

  int count = 0;
  read_count(count);
  auto set_elsewhere = make_tensor(new float[count], padded);
}

using TileA = Layout<Shape<_32, _16>>;
using TileB = Layout<Shape<_64, _16>>;
struct Storage {
  alignas(16) array_aligned<half_t, cosize_v<TileA>> a;
  ArrayEngine<half_t, cosize_v<TileB>> b;
};

__global__ void in_struct() {
  extern __shared__ char bytes[];
  auto& storage = *reinterpret_cast<Storage*>(bytes);
  Tensor a = make_tensor(make_smem_ptr(storage.a.data()), TileA{});
  Tensor b = make_tensor(make_smem_ptr(storage.b.begin()), TileB{});
  Tensor b_over_a = make_tensor(make_smem_ptr(storage.a.data()), TileB{});  // expect: allocation-too-small
}

__global__ void struct_too_large() {
  extern __shared__ char bytes[];
  Storage* storage = (Storage*)bytes;  // expect: allocation-too-small
}

__global__ void carved() {
  extern __shared__ float floats[];
  Tensor a = make_tensor(make_smem_ptr(floats), TileA{});
  Tensor b = make_tensor(make_smem_ptr(floats + cosize(TileA{})), TileB{});  // expect: allocation-too-small
}

__global__ void indexed(float* x, int n) {
  __shared__ float partial[128], grid[8][33];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] = 0;  // expect: out-of-bounds
  if (i < n) x[i] = 0;
  if (i <= n) x[i] = 0;  // expect: out-of-bounds
  partial[threadIdx.x] = 0;  // expect: out-of-bounds
  partial[threadIdx.x / 2] = 0;
  grid[threadIdx.x / 32][threadIdx.x % 32] = 0;
  grid[threadIdx.x / 16][0] = 0;  // expect: out-of-bounds
  __syncthreads();
  for (int half = 64; half > 0; half >>= 1)
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];  // expect: data-race
  for (int j = threadIdx.x; j < 128; j += blockDim.x) partial[j] = 0;  // expect: data-race
  int at = threadIdx.x;
  while (at < 128) { partial[at] = 0; at += 32; }
}

int main() {
  in_struct<<<1, 32, sizeof(Storage)>>>();
  struct_too_large<<<1, 32, cosize_v<TileA> + cosize_v<TileB>>>>();
  carved<<<1, 32, 2 * cosize(TileA{}) * sizeof(float)>>>();
  indexed<<<4, 256>>>(device_buffer<float>(1000), 1000);
}
