// Nothing launches these, and the type does not show which warp sum is called.
__device__ float warp_sum(float x) {
  for (int by = 16; by > 0; by /= 2) x += __shfl_xor_sync(~0u, x, by);
  return x;
}
__device__ double warp_sum(double x) {
  for (int by = 16; by > 0; by /= 2) x += __shfl_xor_sync(~0u, x, by);
  return x;
}

template <class T>
__global__ void reuses_at_once(T* x) {
  __shared__ float sums[32];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  if (lane == 0) sums[warp] = x[threadIdx.x];
  __syncthreads();
  T total = sums[lane % 2];
  total = warp_sum(total * x[0]);
  if (warp == 0) sums[lane] = 0;  // expect: data-race
}

template <class T>
__global__ void waits(T* x) {
  __shared__ float sums[32];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  if (lane == 0) sums[warp] = x[threadIdx.x];
  __syncthreads();
  T total = sums[lane % 2];
  total = warp_sum(total * x[0]);
  __syncthreads();
  if (warp == 0) sums[lane] = 0;
}
