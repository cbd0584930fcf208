// Where the wide type of a fix spreads to. No header here declares int64_t.
using wide = long long;

void pair(int, int);

void direct(char* p) {
  int row = 70000, width = 32768;
  p[row * width + 1] = 0;  // expect: index-overflow
}

void wide_variable(char* p) {
  int row = 70000, width = 32768;
  wide start = row * width;  // expect: index-overflow
  p[start] = 0;
}

void narrow_variables(char* p) {
  int row = 70000, width = 32768;
  const int start = row * width;  // expect: index-overflow
  int at;
  at = start + 1;
  int lane = at % 32;
  pair(lane, at);
  p[at] = 0;
}

void deduced(char* p) {
  int row = 70000, width = 32768;
  auto start = row * width;  // expect: index-overflow
  p[start] = 0;
}
