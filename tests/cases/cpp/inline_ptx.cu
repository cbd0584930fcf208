// Loads and stores in inline PTX, at addresses that have been through an integer.
#include <cstdint>

__device__ uint32_t shared_address(const void* pointer) {
  uint32_t address;
  asm("{ .reg .u64 wide; cvta.to.shared.u64 wide, %1; cvt.u32.u64 %0, wide; }" : "=r"(address) : "l"(pointer));
  return address;
}

__global__ void matrices() {
  __shared__ uint16_t tile[32 * 64];
  uint32_t r[4], row = shared_address(tile) + threadIdx.x * 128;
  uint32_t swizzled = row ^ ((row >> 7) & 7) << 4;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];\n"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"(row));  // expect: bank-conflict
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];\n"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"(swizzled));
  // Only the first eight lanes give an address.
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1 + 2048];" : "=r"(r[0]) : "r"(swizzled));
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1 + 3200];" : "=r"(r[0]) : "r"(swizzled));  // expect: out-of-bounds
}

template <int Bytes>
__global__ void copies(const float* from, int count) {
  __shared__ float staged[128];
  uint32_t to = static_cast<uint32_t>(__cvta_generic_to_shared(staged + 4 * threadIdx.x));
  asm volatile("cp.async.cg.shared.global [%0], [%1], %2;" ::"r"(to), "l"(from + 4 * threadIdx.x), "n"(Bytes));
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from + 2 * threadIdx.x));  // expect: misaligned-access
  asm volatile("st.shared.v4.f32 [%0+16], {0, 0, 0, 0};" ::"r"(to));  // expect: out-of-bounds
}

void launch(const float* from) {
  matrices<<<1, 32>>>();
  copies<16><<<1, 32>>>(from, 8);
}
