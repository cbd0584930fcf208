// Layouts that depend on macros, scopes, objects and control flow. Each value is what g++ prints with CuTe 4.2.
#include <algorithm>
#include <cute/tensor.hpp>
#include <vector>

#define TILE 16
#define HALF (TILE / 2)
#define CEIL_DIV(a, b) (((a) + (b)-1) / (b))
#define STATIC(n) cute::_##n{}
#define WITH_FLAG(condition, NAME, ...)      \
  [&] {                                      \
    if (condition) {                         \
      constexpr static bool NAME = true;     \
      return __VA_ARGS__();                  \
    } else {                                 \
      constexpr static bool NAME = false;    \
      return __VA_ARGS__();                  \
    }                                        \
  }()
#ifndef STAGES
#define STAGES 3
#endif
#if STAGES > 2 && defined(TILE) && !defined(SMALL)
constexpr int kDepth = 5;
#elif STAGES == 2
constexpr int kDepth = 6;
#else
#error "it's unreachable"
#endif

namespace first { constexpr int kWidth = 2; inline auto row() { return cute::Layout<cute::Int<kWidth>>{}; } }
namespace second::inner { constexpr int kWidth = 3; }
namespace first { constexpr int kTwice = 2 * kWidth; }
namespace { constexpr unsigned kHidden = 0x7u; }
namespace in = second::inner;
namespace ct = cute;

enum class Order { Rows, Columns = 4, Both };
enum Plain { kOne = 1, kTwo };

struct Problem {
  int m = 12, n;
  long long pitch;
  int area() const { return m * n; }
  void widen(int by);
};
void Problem::widen(int by) { n += by; }

class Grid {
 public:
  Grid(int rows, int columns) : rows_(rows), columns_{columns * 2} {}
  explicit Grid(int side) : Grid(side, side) {}
  auto layout() const { return cute::make_layout(cute::make_shape(rows_, this->columns_)); }
  int operator()(int i) const { return i * rows_; }

 private:
  int rows_, columns_;
};

struct alignas(16) Padded { char tag; double weight; short ids[3]; };
struct Mixed { char tag; union { float a[3]; double b; }; alignas(32) cute::array<cute::half_t, 5> c; };

constexpr int power(int base, int exponent) { return exponent == 0 ? 1 : base * power(base, exponent - 1); }
constexpr int next_power_of_two(int n) { int p = 1; while (p < n) p <<= 1; return p; }
constexpr int loops() {
  int total = 0;
  for (int i = 1; i <= 4; ++i) total += i;
  for (int i = 6; i > 0; i -= 2) { if (i == 4) continue; total += i; }
  for (int step : {1, 2}) total *= step;
  do { --total; } while (total % 5);
  return total;
}
void by_reference(int& a, int* b) { a = 9; *b = a + 1; }
unsigned char low_byte(int n) { return n & 0xff; }

int main() {
  using namespace cute;
  auto macros = Layout<Shape<Int<TILE>, Int<HALF>, Int<CEIL_DIV(TILE + 1, HALF)>>>{};  // value: (_16,_8,_3):(_1,_16,_128)
  auto pasted = make_layout(make_shape(STATIC(4), Int<kDepth>{}));  // value: (_4,_5):(_1,_4)
  auto scoped = Layout<Shape<Int<first::kTwice>, Int<in::kWidth>, Int<kHidden>>>{};  // value: (_4,_3,_7):(_1,_4,_12)
  auto own_scope = first::row();  // value: _2:_1
  auto renamed = ct::make_layout(::cute::make_shape(int(Order::Both), kTwo + 1));  // value: (5,3):(_1,5)
  auto literals = make_layout(make_shape(010, 0b11, 1'000, 'A' - 60, 2ull));  // value: (8,3,1000,5,2):(_1,8,24,24000,120000)
  auto truncated = make_layout(make_shape(-(-7 / 2), -(-7 % 4), int(7.9f), 1 << 3 >> 1));  // value: (3,3,7,4):(_1,3,9,63)
  auto computed = Layout<Shape<Int<power(2, 3)>, Int<next_power_of_two(20)>, Int<std::max(3, 5)>>>{};  // value: (_8,_32,_5):(_1,_8,_256)
  auto sizes = Layout<Shape<Int<sizeof(Padded)>, Int<sizeof(Mixed)>, Int<alignof(Mixed)>, Int<sizeof(long*)>>>{};  // value: (_32,_64,_32,_8):(_1,_32,_2048,_65536)

  Problem problem;
  problem.n = 3;
  Problem copy = problem;
  copy.widen(2);
  Problem braced{2, 4, 8};
  auto fields = make_layout(make_shape(problem.area(), copy.n, braced.pitch));  // value: (36,5,8):(_1,36,180)
  Problem* pointer = &copy;
  pointer->m = 7;
  auto through = make_layout(copy.m);  // value: 7:_1
  int side = 3, scale = 2;
  Grid grid(side * scale, side), square(side);
  auto constructed = grid.layout();  // value: (6,6):(_1,6)
  auto delegated = square.layout();  // value: (3,6):(_1,3)
  auto called = make_layout(grid(2));  // value: 12:_1

  int a = 0, b = 0;
  by_reference(a, &b);
  int& same = a;
  same++;
  auto written = make_layout(make_shape(a, b, int(low_byte(0x102))));  // value: (10,10,2):(_1,10,100)
  auto looped = make_layout(loops());  // value: 35:_1
  int picked = 0;
  switch (side) {
    case 1: picked = 1; break;
    case 2:
    case 3: picked = 10;
    case 4: { picked += 1; break; }
    default: picked = 99;
  }
  auto switched = make_layout(picked);  // value: 11:_1
  { int side = 50; (void)side; }
  if (int over = side - 1; over > 1 && side<scale || scale>1) scale = over * 4;
  auto shadowed = make_layout(make_shape(side, scale));  // value: (3,8):(_1,3)
  constexpr int kExtents[] = {2, 5, 7};
  std::vector<float> data(side * 4);
  auto tables = make_layout(make_shape(Int<kExtents[1]>{}, data.size(), sizeof(kExtents) / sizeof(kExtents[0])));  // value: (_5,12,3):(_1,_5,60)
  WITH_FLAG(side > 2, kBig, [&] {
    auto dispatched = Layout<Int<kBig ? 64 : 32>>{};  // value: _64:_1
  });
}
