#if BYTES == 16
typedef uint4 Vector;
#elif BYTES == 8
typedef uint2 Vector;
#elif BYTES == 4
typedef unsigned Vector;
#else
typedef unsigned short Vector;
#endif

// The offset comes from memory, so that the compiler takes the vector to be aligned, as it does in the real kernel.
extern "C" __global__ void trial(char* data, const long long* past, Vector* result) {
  __shared__ __align__(16) char tile[64];
  for (int at = 0; at < 64; ++at) tile[at] = data[at];
  __syncthreads();
  Vector* vector = reinterpret_cast<Vector*>((IS_SHARED ? tile : data) + *past);
  if (IS_STORE) {
    *vector = *result;
  } else {
    *result = *vector;
  }
  __syncthreads();
  data[63] = tile[*past];
}
