extern "C" __global__ void trial(const void* descriptor, long long* result) {
#if __CUDA_ARCH__ >= 900
  __shared__ __align__(128) char tile[256];
  __shared__ unsigned long long full;
  for (int at = 0; at < 256; ++at) tile[at] = 0;
  unsigned to = __cvta_generic_to_shared(tile + PAST), barrier = __cvta_generic_to_shared(&full);
  asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier) : "memory");
  asm volatile("fence.proxy.async;" ::: "memory");
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 64;" ::"r"(barrier) : "memory");
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, 0}], [%2];"
               ::"r"(to), "l"(descriptor), "r"(barrier) : "memory");
  // The wait is bounded, in case the copy is dropped.
  unsigned has_ended = 0;
  for (int tries = 0; tries < 1000000 && !has_ended; ++tries) {
    asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                 : "=r"(has_ended) : "r"(barrier) : "memory");
  }
  for (int at = 0; at < 64; ++at) result[0] += tile[PAST + at];
#else
  result[0] = -1;
#endif
}
