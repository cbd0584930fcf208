#include <cute/tensor.hpp>
using namespace cute;

// Those of a plain `enum` belong to it and to the scope around it. Those of an `enum class` do not.
enum Depth { kShallow = 2, kDeep = kShallow * 4 };
enum class Other { kDeep = 3 };

struct Traits {
  enum Width { kNarrow = 16, kWide };
  using Tile = Layout<Shape<Int<kWide>, Int<Width::kNarrow>>>;
};

int main() {
  auto plain = Layout<Shape<Int<kDeep>, Int<Depth::kShallow>>>{};                  // value: (_8,_2):(_1,_8)
  auto inside = Traits::Tile{};                                                    // value: (_17,_16):(_1,_17)
  auto outside = Layout<Shape<Int<Traits::kWide>, Int<Traits::Width::kNarrow>>>{};  // value: (_17,_16):(_1,_17)
}
