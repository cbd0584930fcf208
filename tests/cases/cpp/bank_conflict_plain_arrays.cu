// Plain shared arrays, with no CuTe in sight.
#define TILE 32

__global__ void transpose(float* out, const float* in, int n) {
  __shared__ float tile[TILE][TILE];
  __shared__ float padded[TILE][TILE + 1];
  tile[threadIdx.y][threadIdx.x] = padded[threadIdx.y][threadIdx.x] = in[threadIdx.y * n + threadIdx.x];
  __syncthreads();
  out[threadIdx.y * n + threadIdx.x] = tile[threadIdx.x][threadIdx.y];  // expect: bank-conflict
  out[threadIdx.y * n + threadIdx.x] = padded[threadIdx.x][threadIdx.y];
}

__global__ void too_much() {
  __shared__ double samples[8192];  // expect: shared-memory-limit
}

void launch(float* out, const float* in) { transpose<<<1, dim3(TILE, TILE)>>>(out, in, TILE); }
