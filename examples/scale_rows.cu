// A PyTorch extension that shows no sizes. It passes every small test, and writes outside its tensor on a large batch.
#include <torch/extension.h>

__global__ void scale_rows(at::Half* x, const float* factors, int columns) {
  const int row = blockIdx.x;
  for (int c = threadIdx.x; c < columns; c += blockDim.x) {
    x[row * columns + c] *= factors[row];
  }
}

void scale(torch::Tensor x, torch::Tensor factors) {
  TORCH_CHECK(x.dim() == 2 && x.is_contiguous());
  scale_rows<<<x.size(0), 256>>>(x.data_ptr<at::Half>(), factors.data_ptr<float>(), x.size(1));
}
