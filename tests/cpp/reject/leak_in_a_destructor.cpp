// Nothing in main mentions the secret, but its destructor does.
#include <cleave.h>
#include <cstdio>

struct Session {
  int key = 7;
  ~Session() { std::printf("closing %d\n", key); } // error
};

int main() { Session color(vault) session; }
