extern "C" [[noreturn]] void fail(const char* file, int line, const char* format, ...);
void stop(const char* why) __attribute__((noreturn));
void complain(const char* why) __attribute__((cold));

#define REQUIRE(x) \
  if (!(x)) fail(__FILE__, __LINE__, "%s", #x)

__global__ void required(float* x) { x[size_t(blockIdx.x) * 256 + threadIdx.x] = 0; }
__global__ void stopped(float* x) { x[size_t(blockIdx.x) * 256 + threadIdx.x] = 0; }
__global__ void goes_on(float* x) { x[size_t(blockIdx.x) * 256 + threadIdx.x] = 0; }  // expect: out-of-bounds

void first(float* x, int n) {
  REQUIRE(n % 256 == 0);
  required<<<(n + 255) / 256, 256>>>(x);
}

void second(float* x, int n) {
  if (n % 256) stop("ragged");
  stopped<<<(n + 255) / 256, 256>>>(x);
}

void third(float* x, int n) {
  if (n % 256) complain("ragged");
  goes_on<<<(n + 255) / 256, 256>>>(x);
}
