// A template accepts any type of index, and so one of 32 bits.
template <class T, class Index>
__global__ void gather(T* x, const Index* pages, uint32_t stride) {
  const Index page = pages[blockIdx.x];
  x[page * stride + threadIdx.x] = 0;  // expect: index-overflow
}

template <class Params>
__global__ void in_a_struct(Params params) {
  const uint32_t stride = params.stride, page = params.pages[blockIdx.x];
  float* x = params.x;
  x[page * stride + threadIdx.x] = 0;  // expect: index-overflow
}

template <class Index>
__global__ void widened(float* x, const Index* pages, uint32_t stride) {
  x[int64_t(pages[blockIdx.x]) * stride + threadIdx.x] = 0;
}

template <class Index>
__global__ void chosen(float* x, const Index* pages, uint32_t stride) {
  x[pages[blockIdx.x] * stride + threadIdx.x] = 0;
}

// A type from a header that is missing is not open, only unknown.
__global__ void lost(float* x, const Generated* pages, uint32_t stride) {
  x[pages[blockIdx.x] * stride + threadIdx.x] = 0;
}

void launch(float* x, const int64_t* pages, uint32_t stride) { chosen<<<8, 128>>>(x, pages, stride); }
