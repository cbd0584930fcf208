#include <torch/extension.h>

// A row of indices goes with a row of data, which fills the GPU first.
__global__ void first_choice(const int* choices, const float* table, float* y, int count) {
  const int choice = choices[blockIdx.x * count];  // hint: index-overflow
  y[threadIdx.x] = table[choice];
}

// A kernel with nothing but rows of indices prepares those of another, whose data fills the GPU first.
__global__ void clear(int* indices, int count) {
  indices[blockIdx.x * count + threadIdx.x] = 0;  // hint: index-overflow
}

// The slot is addressed in 64 bits, and what lies within one counts heads.
__global__ void reset(float* states, const int* slots, int64_t slot_stride) {
  states[slots[blockIdx.y] * slot_stride + blockIdx.x * 16384 + threadIdx.x] = 0;  // hint: index-overflow
}

// A length that is read from memory grows like any other.
__global__ void scale(float* x, const int* lengths) {
  const int row = blockIdx.x, length = lengths[0];
  x[row * length + threadIdx.x] *= 2;  // expect: index-overflow
}

// A batch of ordinary size would not fit, but one long sequence does.
__global__ void zero(float* x, int64_t batch_stride, int heads, int width) {
  const int row = blockIdx.x * 64 + threadIdx.y;
  float* sequence = x + blockIdx.y * batch_stride;
  for (int i = threadIdx.x; i < width; i += 16) {
    sequence[row * heads * width + blockIdx.z * width + i] = 0;  // expect: index-overflow
  }
}

void launch(const int* choices, int* indices, const float* table, float* x, int rows, int count, int64_t stride) {
  first_choice<<<rows, 128>>>(choices, table, x, count);
  clear<<<rows, 128>>>(indices, count);
  reset<<<dim3(count, 8), 128>>>(x, choices, stride);
  scale<<<4096, 128>>>(x, choices);
}

void launch(float* x, int batch, int length, int heads, int width, int64_t stride) {
  zero<<<dim3(length / 64, batch, heads), dim3(16, 64)>>>(x, stride, heads, width);  // hint: launch-limit
}
