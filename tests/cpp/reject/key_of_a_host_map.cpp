// A search of the host's map would show which key was wanted.
#include <cleave.h>
#include <map>

static int color(vault) diagnosis = 2;
static int color(vault) price;
std::map<int, int> prices{{1, 10}, {2, 20}};

int main() {
  price = prices[diagnosis]; // error
}
