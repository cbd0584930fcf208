// CuTe compiles this composition without a word, and
// returns a layout that is not A(B(i)).
#include <cstdio>
#include <cute/tensor.hpp>
using namespace cute;

int main() {
  auto a = Layout<Shape<_4, _4>, Stride<_3, _5>>{};
  auto b = Layout<Int<20>, _3>{};

  // B steps by 3 through a mode of extent 4, so it
  // crosses into the next mode unevenly.
  auto wrong = composition(a, b);

  // The other way round there is one mode to cross.
  auto right = composition(b, a);

  printf("%d, not %d\n", int(wrong(2)), int(a(b(2))));
}
