// The operators of the user's classes, and CUTLASS's helpers for indices.
#include <cute/tensor.hpp>
using namespace cute;

namespace lib {
struct Divisor {
  unsigned value;
  operator unsigned int() const { return value; }
};
unsigned operator/(unsigned n, const Divisor& by) { return n / by.value + 100; }

struct Offset {
  int at;
  Offset operator+(int more) const { return {at + more}; }
  Offset operator-() const { return {-at}; }
  friend Offset operator-(Offset a, Offset b) { return {a.at - b.at}; }
  friend class Other;
};
}  // namespace lib

void host() {
  lib::Divisor by{4};
  auto own = make_layout(int(9u / by));     // value: 102:_1
  auto converted = make_layout(int(9 % by));  // value: 1:_1
  auto moved = make_layout((lib::Offset{3} + 4 - lib::Offset{2}).at);  // value: 5:_1

  cutlass::FastDivmod heads(8);
  int batch, head;
  heads(batch, head, 43);
  auto both = make_layout(make_shape(batch, head));  // value: (5,3):(_1,5)
  batch = heads.divmod(head, 20);
  auto again = make_layout(make_shape(batch, head, heads.divisor));  // value: (2,4,8):(_1,2,8)
}

template <class Pipeline>
__global__ void staged() {
  __shared__ float cells[2 * 32];
  auto stages = make_tensor(make_smem_ptr(cells), Layout<Shape<_32, _2>>{});
  auto state = cutlass::make_producer_start_state<Pipeline>();
  for (int k = 0; k < 5; ++k, ++state) {
    auto stage = stages(_, state.index());  // value: (_32):(_1)
    stage(threadIdx.x) = 0;
  }
}

struct Kernel {
  struct Params { int last; };
  __device__ void operator()(Params const& params, char* shared) {
#if __CUDA_ARCH__ >= 800 && __CUDA_ARCH__ < 900
    shared[params.last] = 0;  // expect: out-of-bounds
#endif
  }
};

struct Wrapped {
  __device__ void operator()(Kernel::Params const& params, char* shared) {
    shared[params.last + threadIdx.x] = 0;  // expect: out-of-bounds
  }
};

template <class Base>
struct Wrapper : Base {
  template <class... Arguments>
  __device__ void operator()(Arguments&&... arguments) { Base::operator()(arguments...); }
};

#ifdef LIB_ENABLE_HALF
#define CASE_HALF(T, ...) case 2: { using T = half_t; __VA_ARGS__; break; }
#else
#define CASE_HALF(T, ...)
#endif

void launches(int width) {
  staged<cutlass::PipelineTmaAsync<2>><<<1, 32>>>();
  cutlass::kernel_launch<Kernel>(dim3(1), dim3(32), 64, 0, Kernel::Params{64}, false);
  cutlass::device_kernel<Wrapper<Wrapped>><<<1, 32, 64>>>(Kernel::Params{33});
  switch (width) {
    CASE_HALF(T, auto bytes = Layout<Int<sizeof(T)>>{})  // value: _2:_1
  }
}
