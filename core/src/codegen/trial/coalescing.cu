struct __align__(BYTES) Vector {
  unsigned char bytes[BYTES];
};

extern "C" __global__ void trial(char* data, const long long* starts, long long* result) {
  long long start = starts[threadIdx.x];
  if (start < 0) return;
  Vector sum = {};
#pragma unroll
  for (int turn = 0; turn < TURNS; ++turn) {
    Vector* own = reinterpret_cast<Vector*>(data + (blockIdx.x * (long long)TURNS + turn) * TILE + start);
    if (IS_STORE) {
      *own = sum;
    } else {
      Vector loaded = *own;
      for (int at = 0; at < BYTES; ++at) sum.bytes[at] |= loaded.bytes[at];
    }
  }
  // Every byte is 1, so this is never true, but the loads must be made to know that.
  for (int at = 0; at < BYTES; ++at) {
    if (sum.bytes[at] == 2) result[0] = at;
  }
}
