// Neighbours in the grid, or in a block, share a sum.
extern "C" __global__ void trial(int* sums, unsigned long long*) {
  int* sum = sums + (blockIdx.x * blockDim.x + threadIdx.x) / 2;
  if (IS_ATOMIC) {
    atomicAdd(sum, 1);
  } else {
    *sum += 1;
  }
}

extern "C" __global__ void count(const int* sums, unsigned long long* lost) {
  if (sums[blockIdx.x] != 2) atomicAdd(lost, 1ull);
}
