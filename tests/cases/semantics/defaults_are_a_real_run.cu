// Started with no arguments, the program keeps its defaults, whichever way it would read others.
#include <cstdio>
#include <cstdlib>

__global__ void scanned() { __shared__ int s[64]; s[threadIdx.x] = 1; }  // expect: out-of-bounds
__global__ void parsed() { __shared__ int s[64]; s[threadIdx.x] = 1; }  // expect: out-of-bounds
__global__ void fitting() { __shared__ int s[64]; s[threadIdx.x] = 1; }
__global__ void never_default() { __shared__ int s[64]; s[threadIdx.x] = 1; }

int main(int argc, char** argv) {
  int threads = 128, few = 64, given = 128;
  if (argc > 1) sscanf(argv[1], "%d", &threads);
  scanned<<<1, threads>>>();
  parsed<<<1, argc >= 3 ? atoi(argv[2]) : 128>>>();
  if (argc > 3) few = atoi(argv[3]);
  fitting<<<1, few>>>();
  if (argc < 5) return 1;
  sscanf(argv[4], "%d", &given);
  never_default<<<1, given>>>();
}
