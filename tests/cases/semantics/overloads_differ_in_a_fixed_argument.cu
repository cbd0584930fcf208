// A template argument that is not deduced still decides which overload is meant.
template <int I, int J, class T> struct Tile { T x[I * J / 32]; };

template <class T> __device__ void fill(Tile<8, 8, T>& t) { t.x[1] = 0; }
template <class T> __device__ void fill(Tile<16, 4, T>& t) { t.x[2] = 0; }  // expect: out-of-bounds
template <class T> __device__ void fill(Tile<16, 8, T>& t) { t.x[3] = 0; }

__global__ void kernel() {
  Tile<8, 8, int> small;
  Tile<16, 4, int> narrow;
  Tile<16, 8, int> large;
  fill(small);
  fill(narrow);
  fill(large);
}
