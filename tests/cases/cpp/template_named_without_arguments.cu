#include <cute/tensor.hpp>
using namespace cute;

template <int Step = 4>
struct Rows {
  int count;
  template <class Params>
  Rows(const Params& params) : count(params.rows) {}
  int last() const { return count * Step; }
};

// The constructor decides what `T` is, so its default says nothing.
template <class T = char>
struct Holder {
  Holder(T) {}
  int bytes() const { return sizeof(T); }
};

struct Params { int rows; };

void run() {
  int table[8];
  const Rows rows(Params{2});
  table[rows.last()] = 0;  // expect: out-of-bounds
  Holder holder(1.0);
  table[holder.bytes() - 2] = 0;
}
