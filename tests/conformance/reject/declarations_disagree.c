// Two declarations of one name give it different colors.
#include <cleave.h>

extern int color(blue) shared; // may be named
int color(red) shared = 1; // error

int main(void) { return cleave_declassify(shared); }
