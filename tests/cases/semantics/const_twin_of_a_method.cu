// The method without `const` calls its twin, and not itself.
struct Rows {
  __device__ int const& at(int const* data, int row) const { return data[row * 8]; }  // expect: out-of-bounds
  __device__ int& at(int const* data, int row) { return const_cast<int&>(static_cast<Rows const*>(this)->at(data, row)); }
};

__global__ void read_past(int* out) {
  __shared__ int tile[32];
  Rows rows;
  out[0] = rows.at(tile, 4);
}

int main() {
  int* out;
  cudaMalloc(&out, sizeof(int));
  read_past<<<1, 1>>>(out);
}
