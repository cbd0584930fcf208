// Correct kernels in everyday styles. Nothing here may be reported.
#include <cuda_runtime.h>

constexpr int kBlock = 256;
#define CEIL_DIV(a, b) (((a) + (b)-1) / (b))

__global__ void stencil(const float* in, float* out, int n) {
  __shared__ float halo[kBlock + 2];
  int i = blockIdx.x * blockDim.x + threadIdx.x, at = threadIdx.x + 1;
  halo[at] = i < n ? in[i] : 0.f;
  if (threadIdx.x == 0) halo[0] = i > 0 ? in[i - 1] : 0.f;
  else if (threadIdx.x == blockDim.x - 1) halo[at + 1] = (i + 1 < n) ? in[i + 1] : 0.f;
  __syncthreads();
  bool inside = i >= 1 && i < n - 1;
  if (!inside) return;
  out[i] = halo[at - 1] + in[i + 1];
}

__device__ bool in_range(int i, int n) { return 0 <= i && i < n; }
__device__ void clamp(int& i, int n) { if (i >= n) i = n - 1; }
__device__ void wrap_back(int& i, int n) { if (i >= n) { i -= n; return; } }

template <unsigned Size>
__global__ void reduce(const float* in, float* out, unsigned n) {
  extern __shared__ float partial[];
  unsigned tid = threadIdx.x, i = blockIdx.x * Size * 2 + tid;
  float sum = 0;
  while (i < n) {
    sum += in[i];
    if (i + Size < n) sum += in[i + Size];
    i += Size * 2 * gridDim.x;
  }
  partial[tid] = sum;
  __syncthreads();
  for (unsigned s = blockDim.x / 2; s > 32; s >>= 1) {
    if (tid < s) partial[tid] += partial[tid + s];
    __syncthreads();
  }
  if (Size >= 512 && tid < 256) partial[tid] += partial[tid + 256];
  for (int d = 1; d < Size; d *= 2) {
    __syncthreads();
    float before = tid >= d ? partial[tid - d] : 0;
    __syncthreads();
    partial[tid] += before;
  }
  static __shared__ float warps[32];
  const int lane = tid & 31, warp = tid >> 5;
  if (lane == 0) warps[warp] = sum;
  __syncthreads();
  sum = (tid < blockDim.x / warpSize) ? warps[lane] : 0;
  if (!tid) out[blockIdx.x] = partial[0];
}

__global__ void guards(float* x, const bool* mask, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (in_range(i, n)) x[i] = 0;
  if (unread_predicate(i)) x[i] = 0;
  i < n && (x[i] = 0);
  int j = i, k = i;
  clamp(j, n);
  x[j] = 0;
  wrap_back(k, n);
  x[k] = 0;
  x[i % n] = x[i & 511] + x[min(i, n - 1)];
  for (int step = 0; step < 4; ++step) {
    int at = i * 4 + step;
    if (at >= n) break;
    x[at] = 0;
  }
  for (int step = 0; step < 4; ++step) {
    if (i + step >= n) continue;
    x[i + step] = 0;
  }
  for (int step = 0; step < 4 && i + step < n; ++step) x[i + step] = 0;
  for (size_t back = n; back-- > 0;) x[back] = 0;
  for (int back = n - 1; back >= 0; --back) x[back] = 0;
  for (unsigned back = n; back > 0; --back) x[back - 1] = 0;
  for (float* p = x; p < x + n; ++p) *p = 0;
  switch (i / n) {
    case 0: x[i] = 0; break;
    default: break;
  }
  do {
    if (i >= n) break;
    x[i] = 0;
  } while (0);
  auto store = [&](int at) { if (at < n) x[at] = 0; };
  store(i);
  if (i >= n) goto done;
  x[i] = 0;
done:
  assert(i < n);
  x[i] = 0;
}

__global__ void tiled_product(const float* a, const float* b, float* c, int n) {
  __shared__ float as[16][16], bs[16][16];
  int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
  a += blockIdx.y * 16 * n;
  for (int t = 0; t < CEIL_DIV(n, 16); t++) {
    if (row < n && t * 16 + threadIdx.x < n) as[threadIdx.y][threadIdx.x] = a[threadIdx.y * n + threadIdx.x];
    if (column < n && t * 16 + threadIdx.y < n) bs[threadIdx.y][threadIdx.x] = b[(t * 16 + threadIdx.y) * n + column];
    a += 16;
  }
  __syncthreads();
  if (row < n and column < n) c[row * n + column] = as[threadIdx.y][0];
}

int main() {
  int n = 1000;
  float *x, *y, *square;
  cudaMalloc(&x, n * sizeof(float));
  cudaMalloc(&y, n * sizeof *y);
  cudaMalloc(&square, sizeof(square[0]) * n * n);
  stencil<<<CEIL_DIV(n, kBlock), kBlock>>>(x, y, n);
  reduce<kBlock><<<2, kBlock, kBlock * sizeof(float)>>>(x, y, n);
  guards<<<4, kBlock>>>(x, nullptr, n);
  dim3 block(16, 16), grid(CEIL_DIV(n, block.x), CEIL_DIV(n, block.y));
  tiled_product<<<grid, block>>>(square, square, square, n);
}
