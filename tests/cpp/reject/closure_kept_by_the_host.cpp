// A closure that holds a secret cannot be stored in the host's std::function.
#include <cleave.h>
#include <functional>

static int color(vault) pin = 1234;
std::function<void()> later;

int main() {
  later = [copy = pin] { pin = copy; }; // error
}
