// Each launch is refused, so a finding shows that it was read.
#define LAUNCH(kernel, threads, ...) run(kernel, threads __VA_OPT__(, ) __VA_ARGS__)
#define UNREACHABLE() (throw 1)

__global__ void plain() {}
__global__ void with_an_argument(int) {}
__global__ void in_a_switch() {}

template <typename Kernel, typename... Arguments>
void run(Kernel kernel, int threads, Arguments... arguments) {
  kernel<<<1, threads>>>(arguments...);  // expect: launch-limit
}

void launch(int kind, int first, int last) {
  LAUNCH(plain, 32);
  LAUNCH(with_an_argument, 2048, kind);
  if (kind < first or kind + 1 > last) UNREACHABLE();
  switch (kind) {
    using namespace std;
    case 1: in_a_switch<<<1, {64, 32, 1}>>>(); break;  // expect: launch-limit
    default: UNREACHABLE();
  }
}
