#include <cute/tensor.hpp>
using namespace cute;
__global__ void shared_tiles(float* g) {
  __shared__ float s[32][32];
  s[threadIdx.y][threadIdx.x + 1] = 0;  // expect: out-of-bounds
  s[0][32] = 0;  // expect: out-of-bounds
  float* flat = s[0];
  flat[100] = 0;
  __shared__ float t[64];
  for (int i = 0; i <= 64; ++i) t[i] = 0;  // expect: out-of-bounds
  for (int i = threadIdx.x; i < 64; i += blockDim.x) t[i] = 0;
  if (threadIdx.x > 0) t[threadIdx.x - 1] = 0;
  auto a = make_tensor(make_smem_ptr(t + 32), Layout<Shape<_8,_8>>{});  // expect: allocation-too-small
  auto b = make_tensor(make_smem_ptr(t + 32), Layout<Shape<_8,_4>>{});
  auto c = make_tensor(make_smem_ptr(t), Layout<Shape<_8,_8>,Stride<_9,_1>>{});  // expect: allocation-too-small
  auto d = make_tensor(make_smem_ptr(reinterpret_cast<double*>(t)), Layout<Shape<_8,_8>>{});  // expect: allocation-too-small
  b(8, 0) = 0;  // expect: out-of-bounds
  auto e = b(_, 4);  // expect: out-of-bounds
  auto f = local_tile(b, Shape<_4,_4>{}, make_coord(2, 0));  // expect: out-of-bounds
  for (int s2 = 16; s2 > 0; s2 >>= 1) { if (threadIdx.x < s2) t[threadIdx.x] += t[threadIdx.x + s2]; }  // expect: data-race
}
__global__ void guards(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = 0;
  if (i <= n) x[i] = 0;  // expect: out-of-bounds
}
__global__ void dynamic_shared() {
  extern __shared__ char raw[];
  auto a = make_tensor(make_smem_ptr(reinterpret_cast<float*>(raw)), Layout<Shape<_32,_32>>{});  // expect: allocation-too-small
}
void symbolic_sizes(int n, int m) {
  float* p; cudaMalloc(&p, n * m);
  auto a = make_tensor(make_gmem_ptr(p), make_layout(make_shape(n, m)));  // expect: allocation-too-small
  float* q = (float*)malloc(sizeof(float) * n * m);
  auto b = make_tensor(q, make_layout(make_shape(n, m), make_stride(m + 1, _1{})));  // expect: allocation-too-small
  auto c = make_tensor(q, make_layout(make_shape(n, m), LayoutRight{}));
  auto d = make_tensor(q, make_layout(make_shape(n + 1, m)));  // expect: allocation-too-small
  auto e = make_tensor(q, make_layout(make_shape(n / 2, m)));
  auto f = make_tensor(q, make_layout(make_shape(n, n)));
  double* w; cudaMalloc((void**)&w, sizeof(float) * n * 3);
  auto g = make_tensor(w, make_layout(make_shape(_3{}, n)));  // expect: allocation-too-small
  float* h; cudaMalloc(&h, sizeof(float) * (n + m));
  auto i = make_tensor(h, make_layout(make_shape(n, m)));  // expect: allocation-too-small
}
int main() {
  float* x; int n = 1000; cudaMalloc(&x, n * sizeof(float));
  shared_tiles<<<1, dim3(32, 32)>>>(x);
  guards<<<4, 256>>>(x, n);
  dynamic_shared<<<1, 32, 1024>>>();
}
