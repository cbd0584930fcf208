#include <cstdint>

template <int Width>
__global__ void convert(float* y) { y[threadIdx.x] = Width; }

template <int Width>
static void launch(float* y, int64_t rows, int64_t planes) {
  convert<Width><<<dim3(1, 1, rows * planes), Width>>>(y);  // expect: launch-limit
}

void one_row(float* y) { launch<32>(y, 1, 1); }

enum Kind { Half, Float };

auto launcher(Kind kind) {
  if (kind == Float) return launch<32>;
  return launch<64>;
}

// Beside a size on z, that on y counts heads.
void heads_and_sequences(float* y, int64_t heads, int64_t sequences) {
  convert<64><<<dim3(4, heads, sequences), 64>>>(y);  // hint: launch-limit
}
