// A variable that the code changes in a roundabout way must not be judged by its old value.
#include <sstream>
#include <vector>

struct Problem { int n; };

void streams_and_ties(std::istringstream& in) {
  float x[4];
  int n = 0, p = 0, q = 0;
  in >> n;
  x[n - 1] = 0;
  std::tie(p, q) = std::make_pair(1, 5);
  x[p - 1] = 0;
  x[q - 1] = 0;  // expect: out-of-bounds
}

void references() {
  float x[4];
  int r = 9;
  auto& alias = r;
  alias = 1;
  x[r] = 0;
  Problem problem{1};
  int& field = problem.n;
  field = 9;
  x[problem.n] = 0;  // expect: out-of-bounds
}

void kept_between_calls(bool is_first) {
  static int calls = 0;
  float x[4];
  if (!is_first) x[calls - 1] = 0;
  ++calls;
}

void copies() {
  float x[4];
  dim3 grid(1);
  auto other = grid;
  other.x = 9;
  x[grid.x] = 0;
  Problem problems[2];
  problems[0].n = 4;
  problems[1].n = 8;
  x[problems[0].n - 1] = 0;
}

void captures() {
  float x[4];
  int early = 1, own = 1, shared = 1;
  auto by_value = [=] { return early; };
  auto by_reference = [&] { return early; };
  early = 9;
  x[by_value()] = 0;
  x[by_reference()] = 0;  // expect: out-of-bounds
  auto change = [own, &shared]() mutable { own = shared = 9; };
  change();
  x[own] = 0;
  x[shared] = 0;  // expect: out-of-bounds
}

void steps_once() {
  float x[4];
  int k = 0;
  x[k++] += 1;
  x[k + 2] = 0;
  x[k + 3] = 0;  // expect: out-of-bounds
}

void resized() {
  std::vector<float> large(64), small(4), loaded(4);
  large.swap(small);
  small[63] = 0;
  read_file(loaded);
  loaded[63] = 0;
}

__device__ int limit = 1000;

__global__ void guarded(float* x, int n) {
  if (threadIdx.x < limit) x[threadIdx.x] = 0;
  unsigned before = threadIdx.x - 1;
  if (before < n) x[before] = 0;
  int left = threadIdx.x - 2;
  if (unsigned(left) < unsigned(n)) x[left] = 0;
  if (left < n) x[left] = 0;  // expect: out-of-bounds
  __shared__ int bins[256];
  bins[(unsigned char)(threadIdx.x * 37)] = 0;
  if (threadIdx.x >= n) asm("exit;");
  x[threadIdx.x] = 0;
}

int main() {
  float* x;
  int n = 10;
  cudaMalloc(&x, n * sizeof(float));
  cudaMemcpyToSymbol(limit, &n, sizeof n);
  guarded<<<1, 32>>>(x, n);
}

void punned() {
  int table[4];
  union { int bits; float value; } word;
  word.bits = 9;
  table[word.bits] = 0;  // expect: out-of-bounds
  word.value = 0;
  table[word.bits] = 0;
}
