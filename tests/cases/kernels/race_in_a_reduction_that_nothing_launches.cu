// No launch shows the block, but the kernel is made for any.
__global__ void read_too_early(float* out, const float* in) {
  extern __shared__ float partial[];
  partial[threadIdx.x] = in[threadIdx.x];
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  out[threadIdx.x] = partial[0];  // expect: data-race
}

__global__ void read_in_time(float* out, const float* in) {
  extern __shared__ float partial[];
  partial[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }
  out[threadIdx.x] = partial[0];
}
