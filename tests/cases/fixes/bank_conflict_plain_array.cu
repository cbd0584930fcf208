// A transpose through a plain array. The usual padding leaves at most a pair of lanes on one bank.
#define TILE 1 << 5

__global__ void square(float* data) {
  __shared__ float tile[32][TILE];
  tile[threadIdx.y][threadIdx.x] = data[threadIdx.y * 32 + threadIdx.x];
  __syncthreads();
  data[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];  // expect: bank-conflict
}

__global__ void padded(float* data) {
  __shared__ float tile[16][17];
  tile[threadIdx.y][threadIdx.x] = data[threadIdx.y * 16 + threadIdx.x];  // hint: bank-conflict
  __syncthreads();
  data[threadIdx.y * 16 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];  // hint: bank-conflict
}

void run(float* data) {
  square<<<1, dim3(32, 32)>>>(data);
  padded<<<1, dim3(16, 16)>>>(data);
}
