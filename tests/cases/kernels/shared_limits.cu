// Static shared memory ends at 48 KiB, and dynamic shared memory where the architecture says.
__global__ void fits() {
  __shared__ float a[8192];
  __shared__ float b[4096];
  a[threadIdx.x] = b[threadIdx.x];
}

__global__ void static_excess() {
  __shared__ float a[8192];
  __shared__ float b[4097];  // expect: shared-memory-limit
  a[threadIdx.x] = b[threadIdx.x];
}

__global__ void dynamic() {
  extern __shared__ float a[];
  a[threadIdx.x] = 0;
}

int main() {
  fits<<<1, 32>>>();
  static_excess<<<1, 32>>>();
  cudaFuncSetAttribute(dynamic, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 * 1024);
  dynamic<<<1, 32, 64 * 1024>>>();
  dynamic<<<1, 32, 512 * 1024>>>();  // expect: shared-memory-limit
}
