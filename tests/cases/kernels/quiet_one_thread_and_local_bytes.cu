// One thread of the grid updates a counter, and each thread fills the bytes of a word of its own.
__global__ void bump(int* counter) {
  if (threadIdx.x == 0 && blockIdx.x == 0) *counter = *counter + 1;
}

__global__ void pack(const unsigned char* bytes, unsigned* words) {
  int at = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned word = 0;
  unsigned char* parts = reinterpret_cast<unsigned char*>(&word);
  parts[0] = bytes[2 * at];
  parts[1] = bytes[2 * at + 1];
  words[at] = word;
}

void run(int* counter, const unsigned char* bytes, unsigned* words) {
  bump<<<1, 32>>>(counter);
  pack<<<4, 32>>>(bytes, words);
}
