// One kernel for each pairing of a coordinate's type with a stride's. Row 2^20 times 2^12 is 2^32, and
// row 2^19 times 2^12 is 2^31.
#include <cute/tensor.hpp>
using namespace cute;

constexpr int kRows = (1 << 20) + 1;
template <class Pitch>
__device__ auto matrix(char* p, Pitch pitch) {
  return make_tensor(make_gmem_ptr(p), make_shape(kRows, _4{}), make_stride(pitch, _1{}));
}

__global__ void static_coordinate(char* p, int pitch) {
  matrix(p, pitch)(Int<1 << 19>{}, 0) = 0;  // expect: index-overflow
  matrix(p, Int<4096>{})(Int<1 << 19>{}, 0) = 0;  // expect: index-overflow
  matrix(p, int64_t(pitch))(Int<1 << 19>{}, 0) = 0;
  matrix(p, C<int64_t(4096)>{})(Int<1 << 19>{}, 0) = 0;
}

__global__ void int_coordinate(char* p, int pitch) {
  int row = blockIdx.x;
  matrix(p, Int<4096>{})(row, 0) = 0;  // expect: index-overflow
  matrix(p, pitch)(row, 0) = 0;  // expect: index-overflow
  matrix(p, int64_t(pitch))(row, 0) = 0;
  matrix(p, C<int64_t(4096)>{})(row, 0) = 0;
}

__global__ void unsigned_coordinate_that_fits(char* p, int pitch) {
  matrix(p, Int<4096>{})(blockIdx.x, 0) = 0;
  matrix(p, pitch)(blockIdx.x, 0) = 0;
}

__global__ void unsigned_coordinate(char* p, int pitch) {
  matrix(p, Int<4096>{})(blockIdx.x, 0) = 0;  // expect: index-overflow
  matrix(p, pitch)(blockIdx.x, 0) = 0;  // expect: index-overflow
  matrix(p, int64_t(pitch))(blockIdx.x, 0) = 0;
}

__global__ void wide_coordinate(char* p, int pitch) {
  matrix(p, Int<4096>{})(int64_t(blockIdx.x), 0) = 0;
  matrix(p, pitch)(size_t(blockIdx.x), 0) = 0;
}

__global__ void every_way_to_move(char* p, int pitch) {
  int row = blockIdx.x;
  Tensor t = matrix(p, pitch);
  p[t.layout()(row, 0)] = 0;  // expect: index-overflow
  Tensor sliced = t(row, _);  // expect: index-overflow
  Tensor shifted = domain_offset(make_coord(row, 0), t);  // expect: index-overflow
  Tensor tile = local_tile(t, Shape<_1, _4>{}, make_coord(row, 0));  // expect: index-overflow
  auto start = t.data() + row * pitch;  // expect: index-overflow
  char* element = &t(row, 0);  // expect: index-overflow
}

__global__ void negative_stride(char* last, int pitch) {
  matrix(last, -pitch)(blockIdx.x, 0) = 0;  // expect: index-overflow
  matrix(last, -pitch)(int(blockIdx.x), 0) = 0;
}

// The sum has 64 bits, but the terms before the wide one do not.
__global__ void mixed_strides(char* p, int pitch, int quarter) {
  int row = blockIdx.x;
  Tensor wide_last = make_tensor(p, make_shape(kRows, 2), make_stride(pitch, int64_t(1)));
  wide_last(row, 1) = 0;  // expect: index-overflow
  Tensor two_narrow = make_tensor(p, make_shape(kRows, kRows, 2), make_stride(quarter, quarter, int64_t(1)));
  two_narrow(row, row, 1) = 0;  // expect: index-overflow
  Tensor wide_first = make_tensor(p, make_shape(2, kRows, kRows), make_stride(int64_t(1), quarter, quarter));
  wide_first(row % 2, row, row) = 0;
}

__global__ void promotions(char* p, short pitch, unsigned char lane) {
  p[pitch * pitch + lane * lane] = 0;
  p[blockIdx.x << size_t(12)] = 0;  // expect: index-overflow
  p[1ll * blockIdx.x << 12] = 0;
  p[blockIdx.x * 4096ul] = 0;
  p[blockIdx.x * sizeof(float) * 1024] = 0;
  p[blockIdx.x * 4096 * sizeof(char)] = 0;  // expect: index-overflow
}

void derived_strides(char* p) {
  int n = 65536;
  auto cube = make_layout(make_shape(n, n, 4));  // expect: index-overflow
  auto wide_cube = make_layout(make_shape(int64_t(n), n, 4));  // value: (65536,65536,4):(_1,65536,4294967296)
  auto wide_first = make_layout(make_shape(int64_t(4), n, n), LayoutRight{});  // expect: index-overflow
  auto tiles = zipped_divide(make_layout(256, 1 << 24), _128{});  // expect: index-overflow
}

void sizes() {
  int n = 65536;
  auto square = make_layout(make_shape(n, n), make_stride(int64_t(n), _1{}));
  char *by_size, *by_cosize, *by_static_size;
  cudaMalloc(&by_size, size(square));  // expect: index-overflow
  cudaMalloc(&by_cosize, cosize(square));
  cudaMalloc(&by_static_size, size(Layout<Shape<Int<65536>, Int<65536>>>{}));  // expect: index-overflow
}

void launch(char* p) {
  static_coordinate<<<1, 1>>>(p, 4096);
  int_coordinate<<<(1 << 19) + 1, 1>>>(p, 4096);
  unsigned_coordinate_that_fits<<<1 << 20, 1>>>(p, 4096);
  unsigned_coordinate<<<kRows, 1>>>(p, 4096);
  wide_coordinate<<<kRows, 1>>>(p, 4096);
  every_way_to_move<<<kRows, 1>>>(p, 4096);
  negative_stride<<<2, 1>>>(p, 4096);
  mixed_strides<<<kRows, 1>>>(p, 4096, 1024);
  promotions<<<kRows, 1>>>(p, 4096, 255);
}
