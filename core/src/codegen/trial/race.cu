// In each round every thread first loads a word, as real kernels do, so that the warps drift apart by themselves.
// The word starts a round as 0. The first thread's write makes it 1 in each byte, and the second's makes it 2.
extern "C" __global__ void trial(const int* data, unsigned long long* wrong) {
#if IS_ASYNC && __CUDA_ARCH__ < 800
  *wrong = -1;
#else
  __shared__ volatile int word;
  for (int round = 0; round < ROUNDS; ++round) {
    if (threadIdx.x == 0) word = 0;
    __syncthreads();
    const int* own = data + ((long long)blockIdx.x * ROUNDS + round) * blockDim.x + threadIdx.x;
    int loaded = IS_ASYNC ? 0x01010101 : *(const volatile int*)own;
    bool is_first = threadIdx.x == FIRST && loaded != 0, is_second = threadIdx.x == SECOND && loaded != 0;
    bool is_wrong = false;
    if (is_first) {
#if IS_ASYNC
      asm volatile("cp.async.ca.shared.global [%0], [%1], 4;"
                   ::"r"((unsigned)__cvta_generic_to_shared((const void*)&word)), "l"(own) : "memory");
#elif FIRST_WRITES
      word = loaded;
#else
      is_wrong = word != 0;
#endif
    }
#if IS_ASYNC
    if (IS_ORDERED) asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    if (IS_ORDERED || IS_ASYNC) __syncthreads();
    if (is_second) {
      if (SECOND_WRITES) {
        word = 2;
      } else {
        is_wrong = word != loaded;
      }
    }
#if IS_ASYNC
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncthreads();
    if (is_second && FIRST_WRITES && SECOND_WRITES) is_wrong = word != 2;
    if (is_wrong) atomicAdd(wrong, 1ull);
    __syncthreads();
  }
#endif
}
