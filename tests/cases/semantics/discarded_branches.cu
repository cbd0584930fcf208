// A branch of `if constexpr` need make no sense for the instances that discard it.
#include <cute/tensor.hpp>
using namespace cute;

template <class A, class B>
__device__ void multiply(A const& a, B const& b) {
  constexpr int steps = decltype(size<2>(a))::value;
  if constexpr (steps > 16) {
    for (int k = 16; k < steps; ++k) clear(b(_, _, k));  // hint: out-of-bounds
  }
}

template <int bytes>
__device__ void copy_bytes(void* to, const void* from) {
  if constexpr (bytes == 4) {
    *(int*)to = *(const int*)from;
  } else if constexpr (bytes == 8) {
    *(int2*)to = *(const int2*)from;  // expect: out-of-bounds
  }
}

template <class A>
__global__ void unknown_instance(A a) {
  multiply(a, make_tensor<float>(Shape<_2, _2, _4>{}));
}

__global__ void known_instances(int2* to) {
  int from[1];
  copy_bytes<4>(to, from);
  copy_bytes<8>(to, from);
}
