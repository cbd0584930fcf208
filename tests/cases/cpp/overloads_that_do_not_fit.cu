// In each pair the other overload would go past the end of `values`.
#include <array>

template <int A, typename T>
__device__ void clear(T* values) { values[0] = A; }

template <int A, int B, typename T>
__device__ void clear(T* values) { values[1] = B; }

template <int N>
__device__ void unpack(float (&to)[N], int (&from)[N / 2]) {
  for (int i = 0; i < N; ++i) to[i] = from[i / 2];
}

template <int N>
__device__ void unpack(float (&to)[N], float (&from)[N]) {
  for (int i = 0; i < N; ++i) to[i] = from[i];
}

__device__ void last(float* values, std::array<char, 1>) { values[0] = 0; }

__device__ void last(float* values, std::array<char, 2>) { values[1] = 0; }

template <int N>
__global__ void kernel() {
  float values[1], wide[N];
  int packed[N / 2];
  clear<0>(values);
  unpack(wide, packed);
  last(values, std::array<char, 1>{});
  clear<0, 1>(wide);
  values[1] = 0;  // expect: out-of-bounds
}

// Nothing calls `pairs`, which only another instance of the class could compile.
template <typename T>
struct Lanes {
  T items[2];

  __device__ unsigned pairs() const {
    static_assert(sizeof(T) == 2);
    return reinterpret_cast<const unsigned*>(items)[0];
  }
};

Lanes<unsigned char> flags;
