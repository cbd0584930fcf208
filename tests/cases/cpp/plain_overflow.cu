// Plain CUDA, spelt in the many ways that people spell it.
#include <cuda_runtime.h>
#include <thrust/device_vector.h>

#define CHECK(call)                                            \
  do {                                                         \
    cudaError_t status = (call);                               \
    if (status != cudaSuccess) {                               \
      fprintf(stderr, "%s\n", cudaGetErrorString(status));     \
      exit(1);                                                 \
    }                                                          \
  } while (0)
#define AT(row, column, pitch) ((row) * (pitch) + (column))

struct Params {
  float* __restrict__ data;
  int rows, pitch;
  int64_t wide_pitch;
};

__device__ __forceinline__ auto flat(int row, int pitch) { return row * pitch; }  // expect: index-overflow
__device__ size_t late(int row, int pitch) { return row * pitch; }  // expect: index-overflow
__device__ size_t early(size_t row, int pitch) { return row * pitch; }

template <typename T, int Block>
__global__ void __launch_bounds__(Block) spellings(T* __restrict__ x, const int rows, const int pitch) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  x[AT(row, 1, pitch)] = 0;  // expect: index-overflow
  x[flat(row, pitch)] = 0;
  x[late(row, pitch)] = 0;
  x[early(row, pitch)] = 0;
  T* line = x + row * pitch;  // expect: index-overflow
  T* same = &x[pitch * row];  // expect: index-overflow
  *(x + (size_t)row * pitch) = 0;
  *(x + (size_t)(row * pitch)) = 0;  // expect: index-overflow
  long long offset = row * pitch;  // expect: index-overflow
  x[offset] += 1;
  int narrowed = static_cast<int64_t>(row) * pitch;  // expect: index-overflow
  atomicAdd(&x[narrowed], 1);
  T* moving = x;
  moving += row * pitch;  // expect: index-overflow
  for (int column = 0; column < pitch; column += 4) {
    reinterpret_cast<float4*>(x + int64_t{row} * pitch)[column / 4] = make_float4(0, 0, 0, 0);
  }
  if (row < 1000) x[row * pitch] = 0;
  x[min(row, 1000) * pitch] = 0;
  x[row % 512 * pitch] = 0;
}

__global__ void by_struct(const __grid_constant__ Params params) {
  int row = blockIdx.y * 2 + blockIdx.x;
  if (row < params.rows) {
    params.data[row * params.pitch] = 0;  // expect: index-overflow
    params.data[row * params.wide_pitch] = 0;
  }
}

__global__ void grid_stride(float* x, int rows, int pitch) {
  for (int row = blockIdx.x; row < rows; row += gridDim.x)
    for (int column = threadIdx.x; column < pitch; column += blockDim.x)
      x[row * pitch + column] = 0;  // expect: index-overflow
}

__global__ void flat_index(char* x, size_t count) {
  size_t narrow = blockIdx.x * blockDim.x + threadIdx.x;  // expect: index-overflow
  if (narrow < count) x[narrow] = 0;
  size_t wide = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (wide < count) x[wide] = 0;
}

// Unsigned arithmetic that is meant to wrap, and differences that a guard keeps positive.
__global__ void harmless(float* x, const int* table, int n) {
  unsigned hash = (blockIdx.x + 1) * 2654435761u;
  x[hash % 1024] = 0;
  x[(hash >> 22) & 1023] = 0;
  if (threadIdx.x > 0) x[threadIdx.x - 1] = 0;
  int left = threadIdx.x - 1;
  if (left >= 0) x[left] = 0;
  x[left < 0 ? 0 : left] = 0;
  x[max(left, 0)] = 0;
  int centred = threadIdx.x - blockDim.x / 2;
  (x + 512)[centred] = 0;
  x[table[blockIdx.x] * n] = 0;  // expect: index-overflow
}

__global__ void never_launched(float* x, int pitch) {
  x[blockIdx.x * pitch] = 0;  // expect: index-overflow
}

int main(int argc, char** argv) {
  cudaDeviceProp properties;
  CHECK(cudaGetDeviceProperties(&properties, 0));
  if (properties.major < 8) return 0;

  const int rows = 70000, pitch = 1 << 15;
  float *x = nullptr, *short_x;
  CHECK(cudaMalloc((void**)&x, sizeof(float) * rows * pitch));
  CHECK(cudaMalloc(reinterpret_cast<void**>(&short_x), rows * pitch * sizeof(float)));  // expect: index-overflow
  CHECK(cudaMemset(x, 0, rows * pitch * sizeof(float)));  // expect: index-overflow
  thrust::device_vector<float> vector(rows * pitch);  // expect: index-overflow
  float* host = new float[rows * pitch];  // expect: index-overflow
  if (!x) return 1;

  spellings<float, 256><<<(rows + 255) / 256, 256>>>(x, rows, pitch);
  Params params{};
  params.data = x;
  params.rows = rows;
  params.pitch = params.wide_pitch = pitch;
  dim3 grid(2);
  grid.y = rows / 2;
  by_struct<<<grid, dim3{1, 1}, 0, cudaStreamPerThread>>>(params);
  grid_stride << <132, 1024 >> >(x, rows, pitch);
  flat_index<<<5000000, 1024>>>((char*)x, size_t(5000000) * 1024);
  harmless<<<1024, 256>>>(x, nullptr, 4);
}
