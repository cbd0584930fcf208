// Methods that are defined outside a class template or one of its specialisations.
#include <cute/tensor.hpp>
using namespace cute;

template <class T, int N>
struct Lanes {
  int spare = 1;
  int count() const;
};

template <>
struct Lanes<float, 1> {
  int spare = 2;
  int count() const;
};

template <class T>
struct Lanes<T, 8> {
  int spare = 3;
  int count() const;
};

template <typename T, int N>
int Lanes<T, N>::count() const { return 10 * N + spare; }

inline int Lanes<float, 1>::count() const { return 100 + spare; }

template <class T>
int Lanes<T, 8>::count() const { return 200 * sizeof(T) + spare; }

void use() {
  auto primary = make_layout(Lanes<float, 4>{}.count());    // value: 41:_1
  auto special = make_layout(Lanes<float, 1>{}.count());    // value: 102:_1
  auto partial = make_layout(Lanes<nv_half, 8>{}.count());  // value: 403:_1
}
