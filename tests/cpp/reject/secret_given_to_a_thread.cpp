// A thread's arguments pass through host memory.
#include <cleave.h>
#include <thread>

static int color(vault) pin = 1234, color(vault) copy;

static void keep(int value) { copy = value; } // may be named

int main() {
  std::thread(keep, pin).join(); // error
}
