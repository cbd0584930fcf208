// An opt-in holds for one instantiation and for the bytes that it names, wherever the program makes it.
#include <cuda_runtime.h>

template <int kStages>
__global__ void staged() {}
__global__ void set_up_once() {}
__global__ void given_away() {}
__global__ void sized() {}

void start_up() { cudaFuncSetAttribute(set_up_once, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536); }

void run() {
  auto two = staged<2>;
  cudaFuncSetAttribute(two, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536);
  cudaFuncSetAttribute(staged<3>, cudaFuncAttributePreferredSharedMemoryCarveout, 100000);
  two<<<1, 32, 65536>>>();
  two<<<1, 32, 98304>>>();  // expect: shared-memory-limit
  staged<3><<<1, 32, 65536>>>();  // expect: shared-memory-limit
  set_up_once<<<1, 32, 65536>>>();
  ALLOW_SHARED(given_away, 65536);
  given_away<<<1, 32, 65536>>>();
}

void run_sized(int bytes, int more) {
  if (bytes >= 48 * 1024) cudaFuncSetAttribute(sized, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  sized<<<1, 32, bytes>>>();
  sized<<<1, 32, more>>>();  // hint: shared-memory-limit
}
