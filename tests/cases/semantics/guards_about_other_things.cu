// Only a guard that may bear on an index hides a fault behind it.
#include <cstdio>

__global__ void on_a_mode(char mode, int shift) {
  __shared__ int s[64];
  if (mode == 'N') s[threadIdx.x] = 0;  // expect: out-of-bounds
  if (shift < 0) s[threadIdx.x] = 0;    // expect: out-of-bounds
}

__global__ void after_a_return(long columns) {
  __shared__ int s[64];
  if (blockIdx.x * 128L + threadIdx.x >= columns) return;
  s[threadIdx.x] = 0;  // expect: out-of-bounds
}

// The caller may owe it an `n` of at most 64, or a mask that is 0 from there on.
__global__ void by_contract(int n, const int* mask) {
  __shared__ int s[64];
  if (threadIdx.x < n) s[threadIdx.x] = 0;
  if (mask[threadIdx.x]) s[threadIdx.x] = 0;
}

__global__ void left_early(const int* mask) {
  __shared__ int s[8];
  for (int i = 0; i < 100; ++i) {
    s[i] = 0;
    if (i == 7) break;
  }
  for (int i = 0; i < 100; ++i) {
    s[i] = 0;  // expect: out-of-bounds
    if (i == 8) break;
  }
  for (int i = 0; i < 100; ++i) {
    s[i] = 0;
    s[threadIdx.x] = 0;  // expect: out-of-bounds
    if (mask[i]) break;
  }
  for (int i : {0, 1})
    if (mask[i]) continue;
  s[threadIdx.x] = 0;  // expect: out-of-bounds
}

void launch(const char* text, const int* mask) {
  char mode;
  long columns;
  int n, shift;
  sscanf(text, "%c %ld %d %d", &mode, &columns, &n, &shift);
  on_a_mode<<<1, 128>>>(mode, shift);
  after_a_return<<<64, 128>>>(columns);
  by_contract<<<1, 128>>>(n, mask);
  left_early<<<1, 128>>>(mask);
}
