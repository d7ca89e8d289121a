// signal: SIGSEGV
#include <cleave.h>

struct account { long color(red) balance; };
struct account *missing;

int main(void) { return cleave_declassify(missing->balance); }
