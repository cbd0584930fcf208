// Arrays of structs that have a subscript of their own, and casts between such structs.
template <class T, int N>
struct Vec {
  T data[N];
  __device__ T& operator[](int i) { return data[i]; }
};

__global__ void grains(int* out) {
  Vec<int, 4> pair[2];
  out[0] = pair[1][3];
  auto& first = pair[0];
  out[1] = first[3];
  auto& whole = reinterpret_cast<Vec<int, 8>&>(pair);
  out[2] = whole[6] + whole.data[7];
  Vec<int, 4>* p = pair;
  out[3] = p[1][2] + (*p)[3];
  out[4] = p[2][0];  // expect: out-of-bounds
}

void twist(unsigned* state, unsigned j) {
  state[j] = state[j + (397u - 624u)];
}
