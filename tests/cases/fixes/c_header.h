// A header that C includes takes no C++ cast.
#include <stdlib.h>
static char* image(void) { int n = 70000, w = 32768; return (char*)malloc(n * w); }  // expect: index-overflow
