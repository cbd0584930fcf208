// Each way to launch gives the block index its range.
#include <cutlass/cluster_launch.hpp>

__global__ void configured(char* p, int pitch) { p[blockIdx.y * pitch] = 0; }  // expect: index-overflow
template <class T> __global__ void clustered(T* p, int pitch) { p[blockIdx.x * pitch] = 0; }  // expect: index-overflow
__global__ void by_address(char* p) { p[blockIdx.x * 131072] = 0; }  // expect: index-overflow
__global__ void declared_first(char* p, int pitch, int spare = 0);
__global__ void open_grid(char* p, int pitch) { p[blockIdx.x * pitch] = 0; }  // hint: index-overflow

__global__ void timed(char* p, int pitch) { p[blockIdx.x * pitch] = 0; }  // expect: index-overflow

int main(int argc, char** argv) {
  char* p;
  cudaLaunchConfig_t configuration = {0};
  configuration.gridDim = {1, 40000, 1};
  configuration.blockDim = 32;
  cudaLaunchKernelEx(&configuration, configured, p, 1 << 17);
  cutlass::ClusterLaunchParams parameters = {dim3(40000), dim3(32), dim3(2), 0};
  cutlass::launch_kernel_on_cluster(parameters, (void const*)&clustered<char>, p, 1 << 17);
  void* arguments[] = {&p};
  cudaLaunchKernel((void*)by_address, dim3(40000), dim3(32), arguments, 0, nullptr);
  declared_first<<<40000, 1>>>(p, 1 << 17);
  time_it("fill", [&] { timed<<<40000, 1>>>(p, 1 << 17); });
  open_grid<<<atoi(argv[1]), 1>>>(p, 1 << 17);
}

__global__ void declared_first(char* p, int pitch, int) { p[blockIdx.x * pitch] = 0; }  // expect: index-overflow
