extern "C" __global__ void
#if BOUND > 0
__launch_bounds__(BOUND)
#endif
#if CLUSTER_X * CLUSTER_Y * CLUSTER_Z > 1 && __CUDA_ARCH__ >= 900
__cluster_dims__(CLUSTER_X, CLUSTER_Y, CLUSTER_Z)
#endif
trial(long long* result) {
  if (blockIdx.x + 1 == gridDim.x && blockIdx.y + 1 == gridDim.y && blockIdx.z + 1 == gridDim.z) *result = 1;
}
