// What a callee changes follows from the declarations, and not from how an argument is spelt.
#include <array>
#include <vector>

void grow(int& n) { n *= 2; }
void log_value(int value);

struct Sizes { int n; };
namespace limits { int n = 4; constexpr int zero = 0; }
enum { none };

void through_pointers(Sizes* sizes, int* n) {
  grow(sizes->n);
  grow(*n);
}

void spellings() {
  Sizes sizes{4};
  int n = 4;
  grow((n));
  grow(sizes . n);
  grow(limits::n);
  through_pointers(&sizes, &n);
  float *a = new float[n], *b = new float[sizes.n], *c = new float[limits::n];
  a[15] = b[15] = c[7] = 0;
  a[16] = 0;  // expect: out-of-bounds
  b[16] = 0;  // expect: out-of-bounds
  c[8] = 0;  // expect: out-of-bounds
}

template <int first>
void constants() {
  const auto local = 0;
  log_value(first);
  log_value(local);
  log_value(none);
  log_value(limits::zero);
  float* p = new float[first + local + none + limits::zero + 1];
  p[1] = 0;  // expect: out-of-bounds
}

void rows_and_lists() {
  float t[4][8];
  float* whole = t[0];
  auto deduced = t[0];
  whole[9] = deduced[9] = 0;
  (t[0])[9] = 0;  // expect: out-of-bounds

  std::vector<int> sized(4, 1), listed = {4, 1};
  auto temporary = std::vector<int>{4, 1};
  sized[3] = 0;
  listed[3] = 0;  // expect: out-of-bounds
  temporary[3] = 0;  // expect: out-of-bounds

  const int table[] = {1, 2, 32};
  const int* rest = table + 1;
  whole[rest[0]] = 0;
  whole[rest[1]] = 0;  // expect: out-of-bounds
}

int main() {
  spellings();
  constants<0>();
  rows_and_lists();
}
