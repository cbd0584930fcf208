// Declarators and types that only a compiler's knowledge of names makes plain.
#include <cinttypes>
#include <functional>
#include <vector>
using namespace cute;

struct Table {
  const char* (*name)(int id);
  void (*release)(void*);
  int count;
};
using TableBytes = Layout<Int<sizeof(Table)>>;  // value: _24:_1

struct Descriptor {
  uint16_t start : 14, : 2;
  uint8_t : 1, base : 3, : 4;
};
typedef struct __CUDA_ALIGN__(8) { short halves[2]; } Padded;
using PaddedBytes = Layout<Int<sizeof(Padded)>>;  // value: _8:_1

template <bool Wide, class T>
struct Scratch { std::conditional_t<Wide, T[8], float[2]> cells; };

template <class T, class Map = int (*)(int), std::enable_if_t<sizeof(T) == 4>* = nullptr>
int first(T* values, Table* = nullptr) { return 0; }

bool passes() { return true; }
void listed(std::initializer_list<enum Kind> kinds, std::function<bool(int, const Table&)> test) {
  std::vector<bool (*)()> tests = {&passes, &passes};
  tests[2] = nullptr;  // expect: out-of-bounds
}

void run(float* RESTRICT p, int64_t n GENERATED_PARAMETERS) {
  CHECK_EQUAL(n, 1) "must be one";
  printf("%" PRId64 " of %" PRId64, n, n);
  bool swaps = n > 2 ? n < 4 : n > 0;
  auto packed = convert < float, 16, 4 == 4 > (p);
  float few[2];
  few[2] = 0;  // expect: out-of-bounds
}

__global__ void bytes(uint4 random) {
  uint8_t storage[16];
  uint8_t (&all)[16] = storage;
  uint8_t (&same)[16] = reinterpret_cast<uint8_t (&)[16]>(random);
  auto& words = reinterpret_cast<uint32_t const(&)[2][2]>(storage);
  all[15] = same[15] + words[1][1];
  all[16] = 0;  // expect: out-of-bounds
  storage[0] = words[1][2];  // expect: out-of-bounds

  uint32_t index = 100;
  reinterpret_cast<uint16_t(&)[2]>(index)[0] = 1;
  storage[index] = 0;

  Scratch<true, int> wide;
  Scratch<false, int> narrow;
  wide.cells[7] = narrow.cells[1];
  wide.cells[8] = 0;  // expect: out-of-bounds
  narrow.cells[2] = 0;  // expect: out-of-bounds
}
