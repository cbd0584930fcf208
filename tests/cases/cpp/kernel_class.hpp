// A kernel in CUTLASS's form, in a template that nothing instantiates.
#include <cute/tensor.hpp>
using namespace cute;

template <class Element>
struct Convert {
  struct Params {
    Element* data;
    tuple<int, _1, tuple<int, int>> stride;
  };

  template <class Stride>
  CUTLASS_DEVICE void clear(Element* data, Stride const& stride) {
    auto batch = data + get<2, 1>(stride) * blockIdx.y;  // expect: index-overflow
    batch[threadIdx.x] = 0;
  }

  CUTLASS_DEVICE void operator()(const Params& params, char* smem) {
    if (params.data != nullptr) clear(params.data, params.stride);
  }
};
