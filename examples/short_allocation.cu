// The buffer's size leaves out the constant extent
// between the two run-time ones.
#include <cute/tensor.hpp>
using namespace cute;

void make_field(int n, int m) {
  auto cells = make_layout(make_shape(n, _4{}, m));

  float* buffer;
  cudaMalloc(&buffer, sizeof(float) * n * m);

  auto field = make_tensor(make_gmem_ptr(buffer), cells);
}
