// Whether a host effect happens at the end of a scope would show the secret.
#include <cleave.h>
#include <cstdio>

static bool color(vault) is_admin;

struct Announced {
  ~Announced() { std::puts("done"); } // error
};

int main() {
  if (is_admin) {
    const Announced announced;
  }
}
