// With so few slots it would take a stride of millions.
__global__ void pick(float* x, const float* y, const int* slots, int stride, int width) {
  const int slot = slots[blockIdx.x];
  const float value = y[threadIdx.x * width * width * width];  // hint: index-overflow
  if (slot < 128) x[slot * stride] = value;                    // hint: index-overflow
}

void launch_pick(float* x, const float* y, const int* slots, int stride, int width) {
  pick<<<8, 128>>>(x, y, slots, stride, width);
}
