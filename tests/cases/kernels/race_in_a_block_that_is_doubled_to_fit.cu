// The block is the least power of two that spans a row, up to 1024.
__global__ void two_sums(float* x) {
  __shared__ float parts[32];
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  if (lane == 0) parts[warp] = x[threadIdx.x];
  __syncthreads();
  float first = parts[lane % 2];
  __syncwarp();
  if (lane == 0) parts[warp] = x[threadIdx.x] * first;  // expect: data-race
  __syncthreads();
  x[threadIdx.x] = parts[lane % 2];
}

void run(float* x, int columns) {
  int threads = 64;
  while (threads < columns && threads < 1024) threads *= 2;
  two_sums<<<1, threads>>>(x);
}

__global__ void nothing() {}

void doubled_too_far(int columns) {
  int threads = 32;
  if (columns != 1500) return;
  while (threads < columns && threads < 2048) threads *= 2;
  nothing<<<1, threads>>>();  // expect: launch-limit
}
