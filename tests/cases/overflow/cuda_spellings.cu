// Overflows and bounds in plain CUDA and CuTe, among hashes and reductions that are fine.
#include <cute/tensor.hpp>
#include <vector>
using namespace cute;

__global__ void stride_loop(float* x, size_t n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < 1000; i += blockDim.x * gridDim.x) x[i] = 0;
}
__global__ void three(half_t* x, int h, int s, int d) {
  int b = blockIdx.z, head = blockIdx.y, row = blockIdx.x;
  size_t off = b * h * s * d + head * s * d + row * d;  // expect: index-overflow
  x[off + threadIdx.x] = half_t(0);
}
__global__ void narrow(char* x, int64_t pitch) {
  int off = blockIdx.x * pitch;  // expect: index-overflow
  x[off] = 0;
}
template <class T> __global__ void tiled(T t) {
  auto mine = local_tile(t, Shape<_128,_64>{}, make_coord(int(blockIdx.x), 0));  // expect: index-overflow
  auto fine = local_tile(t, Shape<_128,_64>{}, make_coord(int64_t(blockIdx.x), 0));
  auto fits = local_tile(t, Shape<_128,_64>{}, make_coord(blockIdx.x, 0));
}
__global__ void hashed(unsigned* x) {
  unsigned h = (blockIdx.x * 2654435761u) >> 24;
  x[h] = 1;
  __shared__ float s[256];
  s[threadIdx.x] = 0;
  if (threadIdx.x > 0) s[threadIdx.x - 1] += 1;  // expect: data-race
  s[threadIdx.x + 1] = 0;  // expect: out-of-bounds
  __syncthreads();
  for (int o = blockDim.x / 2; o > 0; o >>= 1) { if (threadIdx.x < o) s[threadIdx.x] += s[threadIdx.x + o]; }  // expect: data-race
}
__global__ void huge() { __shared__ float s[128][128]; s[0][threadIdx.x] = 0; }  // expect: shared-memory-limit
int main() {
  float* x; cudaMalloc(&x, 1000 * sizeof(float));
  stride_loop<<<8, 256>>>(x, 1000);
  half_t* y; cudaMalloc(&y, size_t(64) * 32 * 16384 * 128 * 2);
  three<<<dim3(16384, 32, 64), 128>>>(y, 32, 16384, 128);
  narrow<<<70000, 1>>>((char*)y, 65536);
  int m = 49152, n = 65536;
  auto t = make_tensor(make_gmem_ptr(y), make_shape(m, n), make_stride(n, _1{}));
  tiled<<<m / 128, 128>>>(t);
  unsigned* z; cudaMalloc(&z, 1024); hashed<<<1000, 256>>>(z);
  huge<<<1, 32>>>();
  float* w; cudaMalloc(&w, m * n * sizeof(float));  // expect: index-overflow
  auto l = make_layout(make_shape(n, n, 4));  // expect: index-overflow
  float* e; cudaMalloc(&e, 128 * 64);
  auto te = make_tensor(make_gmem_ptr(e), Shape<_128,_64>{});  // expect: allocation-too-small
  std::vector<float> v(100);
  auto tv = make_tensor(v.data(), make_shape(10, 11));  // expect: allocation-too-small
  auto st = size(Layout<Shape<Int<65536>,Int<65536>>>{});  // expect: index-overflow
  auto neg = make_tensor(x + 999, make_layout(1000, -1));
  auto dv = zipped_divide(make_layout(make_shape(1024, 4), make_stride(1 << 24, 1)), Shape<_128,_4>{});  // expect: index-overflow
}
