// `threadIdx.x` runs down the rows of a row-major matrix. A transpose has no better arrangement.
#include <cute/tensor.hpp>
using namespace cute;

__global__ void product(const float* a, const float* b, float* c, int n) {
  int row = blockIdx.x * 32 + threadIdx.x, column = blockIdx.y * 32 + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;  // expect: uncoalesced-access
}

__global__ void transpose(const float* in, float* out, int n) {
  int row = blockIdx.y * 32 + threadIdx.y, column = blockIdx.x * 32 + threadIdx.x;
  out[column * n + row] = in[row * n + column];  // hint: uncoalesced-access
}

__global__ void first_column(const float* in, float* out, int n) { out[threadIdx.x] = in[threadIdx.x * n]; }

template <class Threads>
__global__ void load(float* data, Threads threads) {
  Tensor tile = make_tensor(make_gmem_ptr(data), Layout<Shape<_32, _32>, Stride<_1024, _1>>{});
  auto tiled = make_tiled_copy(Copy_Atom<UniversalCopy<float>, float>{}, threads);
  Tensor own = tiled.get_slice(threadIdx.x).partition_S(tile);
  Tensor values = make_fragment_like(own);
  if constexpr (stride<0>(Threads{}) == 1) {
    copy(tiled, own, values);  // expect: uncoalesced-access
  } else {
    copy(tiled, own, values);
  }
}

void run(float* a, float* b, float* c) {
  product<<<dim3(32, 32), dim3(32, 32)>>>(a, b, c, 1024);
  transpose<<<dim3(32, 32), dim3(32, 32)>>>(a, b, 1024);
  first_column<<<1, 256>>>(a, b, 1024);
  load<<<1, 256>>>(a, Layout<Shape<_32, _8>>{});
  load<<<1, 256>>>(a, Layout<Shape<_8, _32>, Stride<_32, _1>>{});
}
