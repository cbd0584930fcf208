// Plain CUDA. `row * width` is an int, so the last
// rows are written 4 GiB before the right place.
#include <cstdint>
#include <cuda_runtime.h>

__global__ void mark_rows(char* image, int width) {
  int row = blockIdx.x;
  image[row * width] = 1;
}

int main() {
  const int rows = 70000, width = 32768;
  char* image;
  cudaMalloc(&image, size_t(rows) * width);
  mark_rows<<<rows, 1>>>(image, width);
}
