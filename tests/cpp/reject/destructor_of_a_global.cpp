// The destructor of a colored global is never run, so it may do nothing that could be missed.
#include <cleave.h>
#include <cstdio>

struct Ledger {
  int total = 0;
  ~Ledger() { std::printf("%d\n", cleave_declassify(total)); } // may be named
};

static Ledger color(vault) ledger; // error

int main() { ledger.total++; }
