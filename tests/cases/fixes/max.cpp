// Both arguments of std::max must have one type.
#include <algorithm>
void mark(char* p) {
  int row = 70000, w = 32768;
  p[std::max(row * w, 0)] = 1;  // expect: index-overflow
}
