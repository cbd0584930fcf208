// However a counter is made to wrap round, it takes just its stages.
__global__ void pipelines(int tiles) {
  __shared__ float three[3], two[2], one[1];
  int reset = 0, remainder = 0, flipped = 0, split = 0, down = 2, behind = 0;
  for (int k = 0; k < 1000; ++k) {
    three[reset] = three[remainder] + three[split] + three[down] + three[behind] + two[flipped];
    two[reset] = 0;      // expect: out-of-bounds
    two[remainder] = 0;  // expect: out-of-bounds
    two[split] = 0;      // expect: out-of-bounds
    two[behind] = 0;     // expect: out-of-bounds
    one[flipped] = 0;    // expect: out-of-bounds
    three[down - 1] = 0; // expect: out-of-bounds
    behind = reset;
    if (++reset == 3) reset = 0;
    remainder = (remainder + 1) % 3;
    flipped ^= 1;
    split++;
    split = split == 3 ? 0 : split;
    if (--down < 0) down = 2;
  }
  three[reset + 1] = 0;
  three[reset + 2] = 0;  // expect: out-of-bounds
}

// Nothing shows how often these loops run, or when the stage moves, but it stays below 3.
__global__ void persistent(const int* work, int tiles) {
  __shared__ float three[3];
  int stage = 0;
  while (work[blockIdx.x]) {
    for (int k = 0; k < tiles; ++k) {
      three[stage] = 0;
      if (stage > 2) three[7] = 0;
      three[stage + 3] = 0;  // expect: out-of-bounds
      if (work[k] > 0 && ++stage == 3) stage = 0;
    }
  }
}
