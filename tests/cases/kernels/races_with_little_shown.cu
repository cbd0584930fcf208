// Races whose sizes, data or launch the code does not show.
#include <cuda_pipeline.h>

__global__ void reverse(const float* x, float* y, int n) {
  extern __shared__ float s[];
  for (int i = threadIdx.x; i < n; i += blockDim.x) s[i] = x[i];
  for (int i = threadIdx.x; i < n; i += blockDim.x) y[i] = s[n - 1 - i];  // expect: data-race
}

__global__ void histogram(const int* in, int* counts) {
  __shared__ int bins[64];
  if (threadIdx.x < 64) bins[threadIdx.x] = 0;
  atomicAdd(&bins[in[threadIdx.x] & 63], 1);  // expect: data-race
  __syncthreads();
  if (threadIdx.x < 64) counts[threadIdx.x] = bins[threadIdx.x];
}

__global__ void never_launched(float* x) {
  __shared__ float t[32][33];
  t[threadIdx.y][threadIdx.x] = x[threadIdx.y * 32 + threadIdx.x];
  x[threadIdx.y * 32 + threadIdx.x] = t[threadIdx.x][threadIdx.y];  // expect: data-race
}

__global__ void overlapping_rows(const float* x, float* y) {
  y[blockIdx.x * 120 + threadIdx.x] = 2 * x[blockIdx.x * 128 + threadIdx.x];  // expect: data-race
}

__global__ void not_waited_for(const float* x, float* y) {
  __shared__ float t[128];
  __pipeline_memcpy_async(&t[threadIdx.x], &x[threadIdx.x], 4);
  __pipeline_commit();
  __syncthreads();
  y[threadIdx.x] = t[127 - threadIdx.x];  // expect: data-race
}

__global__ void last_warp(float* x) {
  __shared__ float s[256]; int t = threadIdx.x;
  s[t] = x[t]; __syncthreads();
  for (int o = 128; o > 0; o >>= 1) { if (t < o) s[t] += s[t + o]; if (o > 32) __syncthreads(); else __syncwarp(); }
  if (t == 0) x[0] = s[0];
}

void run(int* data, int* counts, float* x, float* y, int n) {
  if (n > 8192) return;
  reverse<<<1, 256, n * 4>>>(x, y, n);
  histogram<<<1, 256>>>(data, counts);
  overlapping_rows<<<8, 128>>>(x, y);
  not_waited_for<<<1, 128>>>(x, y);
  last_warp<<<1, 256>>>(x);
}
