// The founding faults, reached by other roads.
#include <cute/tensor.hpp>

namespace layouts {
using cute::_3;
using cute::_4;
typedef cute::Layout<cute::Shape<_4, _4>, cute::Stride<_3, cute::_5>> Square;
inline constexpr auto kThirds = cute::make_layout(cute::Int<20>(), _3());
using AsType = decltype(cute::composition(Square(), kThirds));  // expect: inadmissible-composition
static const auto as_method = Square{}.compose(kThirds);  // expect: inadmissible-composition
static_assert(cute::size(cute::composition(Square{}, kThirds)) == 20, "");  // expect: inadmissible-composition

template <class A, class B>
CUTE_HOST_DEVICE constexpr auto after(A const& a, B const& b) -> decltype(auto) {
  return cute::composition(a, b);  // expect: inadmissible-composition
}

template <int Step = 3>
struct NeverUsed {
  using Picked = decltype(cute::composition(Square{}, cute::Layout<cute::Int<20>, cute::Int<Step>>{}));  // expect: inadmissible-composition
};

template <int Step>
struct Holder {
  Square square;
  CUTLASS_DEVICE void operator()() const {
    cute::print(composition(square, cute::Layout<cute::Int<20>, cute::Int<Step>>{}));  // expect: inadmissible-composition
  }
};
}  // namespace layouts

template <class Functor> __global__ void kernel(Functor functor) { functor(); }

extern "C" __global__ void rows(unsigned short* p, long long count, unsigned int pitch) {
  unsigned long long row = blockIdx.x;
  if (row < count) p[row * pitch] = 0;
  p[(unsigned)row * pitch] = 0;  // expect: index-overflow
}

template <typename T, typename Index>
__global__ void indexed(T* p, Index pitch) {
  Index row = blockIdx.x;
  p[row * pitch] = 0;  // expect: index-overflow
}

struct View {
  float* data;
  int pitch;
  __device__ float& operator()(int row, int column) { return data[row * pitch + column]; }  // expect: index-overflow
};
struct WideView {
  float* data;
  size_t pitch;
  __device__ float* operator[](int row) const { return data + row * pitch; }
};
__global__ void viewed(View view, WideView wide) {
  view(blockIdx.x, 0) = 1;
  wide[blockIdx.x][0] = 1;
}

class Solver {
 public:
  Solver(int nx, int nz) : nx_(nx), nz_(nz) { cudaMalloc((void**)&cells_, bytes()); }
  ~Solver() { cudaFree(cells_); }
  auto field() { return cute::make_tensor(cells_, cute::make_shape(nx_, cute::_6{}, nz_)); }  // expect: allocation-too-small

 private:
  size_t bytes() const { return sizeof(double) * nx_ * nz_; }
  int nx_, nz_;
  double* cells_ = nullptr;
};

int main(int argc, char* argv[]) try {
  layouts::after(layouts::Square{}, layouts::kThirds);
  kernel<<<1, 1>>>(layouts::Holder<3>{});
  constexpr unsigned kRows = 1U << 21;
  auto* launched = rows;
  launched<<<kRows, 1>>>(nullptr, kRows, 4096);
  indexed<<<dim3(kRows), dim3(1)>>>((float*)nullptr, 4096);
  viewed<<<kRows, 1>>>({nullptr, 4096}, WideView{.data = nullptr, .pitch = 4096});
  Solver solver(std::stoi(argv[1]), 64);
  solver.field();
} catch (...) {  // hint: syntax-error
}
