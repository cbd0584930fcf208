// Separate tensors have shapes that agree, so an index that one access tests needs the test in the others.
__global__ void store_after_the_guard(const float* x, float* y, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  float value = 0;
  if (i < n) value = x[i];
  y[i] = value;  // expect: out-of-bounds
}

__global__ void wrong_guard(const float* bias, const float* weight, float* out, int channels, long stride) {
  int channel = blockIdx.x * 256 + threadIdx.x;
  const float* own = weight + blockIdx.x * 256 * stride;
  float sum = channel < channels ? bias[channel] : 0;
  if (blockIdx.x + 256 + threadIdx.x < channels) sum += own[threadIdx.x * stride];  // expect: out-of-bounds
  if (channel < channels) sum += own[threadIdx.x * stride + 1];
  if (channel < channels) out[channel] = sum;
}

__global__ void clamped_and_one_for_each_block(const float* x, float* y, float* parts, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  float value = x[min(i, n - 1)];
  if (i < n) y[i] = value;
  parts[blockIdx.x * 8 + threadIdx.x / 32] = value;
}

__global__ void of_whole_tiles(const float* x, float* y, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  y[i] = i < n ? x[i] : 0;
}

void run(const float* x, float* y, float* z, int n, long stride) {
  if (n > 1 << 20) return;
  int blocks = (n + 255) / 256;
  store_after_the_guard<<<blocks, 256>>>(x, y, n);
  wrong_guard<<<blocks, 256>>>(x, y, z, n, stride);
  clamped_and_one_for_each_block<<<blocks, 256>>>(x, y, z, n);
  if (n % 256 == 0) of_whole_tiles<<<blocks, 256>>>(x, y, n);
}
