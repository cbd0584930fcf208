// Times one shared-memory instruction. Each of a block's 32 warps repeats it at the same per-lane
// addresses, so shared memory is the bottleneck and cycles per instruction are its wavefronts.
// Define OPERATION (0 load, 1 store, 2 ldmatrix, 3 stmatrix) and WIDTH (bytes a lane, or matrices).

#define ROUNDS 64
#define UNROLLED 16

__device__ __forceinline__ unsigned access(unsigned at, unsigned v) {
  unsigned a = 0, b = 0, c = 0, d = 0;
#if OPERATION == 0 && WIDTH == 1
  asm volatile("ld.volatile.shared.u8 %0, [%1];" : "=r"(a) : "r"(at));
#elif OPERATION == 0 && WIDTH == 2
  asm volatile("ld.volatile.shared.u16 %0, [%1];" : "=r"(a) : "r"(at));
#elif OPERATION == 0 && WIDTH == 4
  asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(a) : "r"(at));
#elif OPERATION == 0 && WIDTH == 8
  asm volatile("ld.volatile.shared.v2.u32 {%0,%1}, [%2];" : "=r"(a), "=r"(b) : "r"(at));
#elif OPERATION == 0 && WIDTH == 16
  asm volatile("ld.volatile.shared.v4.u32 {%0,%1,%2,%3}, [%4];" : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(at));
#elif OPERATION == 1 && WIDTH == 1
  asm volatile("st.volatile.shared.u8 [%0], %1;" ::"r"(at), "r"(v));
#elif OPERATION == 1 && WIDTH == 2
  asm volatile("st.volatile.shared.u16 [%0], %1;" ::"r"(at), "r"(v));
#elif OPERATION == 1 && WIDTH == 4
  asm volatile("st.volatile.shared.u32 [%0], %1;" ::"r"(at), "r"(v));
#elif OPERATION == 1 && WIDTH == 8
  asm volatile("st.volatile.shared.v2.u32 [%0], {%1,%1};" ::"r"(at), "r"(v));
#elif OPERATION == 1 && WIDTH == 16
  asm volatile("st.volatile.shared.v4.u32 [%0], {%1,%1,%1,%1};" ::"r"(at), "r"(v));
#elif OPERATION == 2 && WIDTH == 1
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(a) : "r"(at));
#elif OPERATION == 2 && WIDTH == 2
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0,%1}, [%2];" : "=r"(a), "=r"(b) : "r"(at));
#elif OPERATION == 2 && WIDTH == 4
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(at));
#elif OPERATION == 3 && WIDTH == 1
  asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"r"(at), "r"(v));
#elif OPERATION == 3 && WIDTH == 2
  asm volatile("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1,%1};" ::"r"(at), "r"(v));
#elif OPERATION == 3 && WIDTH == 4
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%1,%1,%1};" ::"r"(at), "r"(v));
#else
#error "no such shared-memory instruction"
#endif
  return a ^ b ^ c ^ d;
}

// `lanes` holds 32 byte offsets below 40 KiB, negative for a lane that sits out, and then a zero
// that the compiler cannot see. out[0] gets the cycles and out[1] the warp instructions issued.
extern "C" __global__ void __launch_bounds__(1024) bank_timing(const long long* lanes, long long* out) {
  __shared__ __align__(128) unsigned char tile[40 * 1024 + 128 * UNROLLED];
  const int offset = (int)lanes[threadIdx.x % 32];
  const unsigned zero = (unsigned)lanes[32];
  unsigned at = (unsigned)__cvta_generic_to_shared(tile) + offset;
  unsigned seen = 0;
  __syncthreads();
  const long long start = clock64();
  if (offset >= 0) {
#pragma unroll 1
    for (int round = 0; round < ROUNDS; ++round) {
      // Whole rows of banks apart: the same conflicts, but nothing for the compiler to merge.
#pragma unroll
      for (int row = 0; row < UNROLLED; ++row) seen ^= access(at + 128 * row, threadIdx.x);
      at += zero;
    }
  }
  if (seen & zero) out[1] = seen;
  __syncthreads();
  if (threadIdx.x == 0) {
    out[0] = clock64() - start;
    out[1] = (long long)ROUNDS * UNROLLED * (blockDim.x / 32);
  }
}
