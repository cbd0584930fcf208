#if __CUDA_ARCH__ >= 900
__device__ unsigned long long nanoseconds() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// Whether the barrier's first phase ends in time.
__device__ bool ends(unsigned barrier) {
  unsigned has_ended = 0;
  for (unsigned long long start = nanoseconds(); !has_ended && nanoseconds() - start < WAIT_MS * 1000000ull;) {
    asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                 : "=r"(has_ended) : "r"(barrier) : "memory");
  }
  return has_ended;
}
#endif

// No more is sent than the barrier expects, so no copy is on its way when the block ends.
extern "C" __global__ void trial(const char* data, long long* result) {
#if __CUDA_ARCH__ >= 900
  __shared__ __align__(128) char tile[PIECE];
  __shared__ unsigned long long full;
  unsigned to = __cvta_generic_to_shared(tile), barrier = __cvta_generic_to_shared(&full);
  asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier) : "memory");
  asm volatile("fence.proxy.async;" ::: "memory");
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(EXPECTED) : "memory");
  int sent = min(EXPECTED, DELIVERED);
  for (int at = 0; at < sent; at += PIECE) {
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
                 ::"r"(to), "l"(data), "r"(min(PIECE, sent - at)), "r"(barrier) : "memory");
  }
  result[0] = ends(barrier);
  result[1] = sent;
#else
  result[0] = -1;
#endif
}
