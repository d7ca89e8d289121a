// Colored locals and temporaries are destroyed inside, in reverse order.
// expect: 3421
#include <cleave.h>
#include <iostream>

static long color(vault) trace;

struct Step {
  int number;
  ~Step() { trace = trace * 10 + number; }
};

int main(int count, char **) {
  {
    Step color(vault) first{cleave_classify(count)};
    Step color(vault) second{first.number + 1};
    Step{second.number + 1};
    if (count > 0) {
      Step color(vault) inner{4};
    }
  }
  std::cout << cleave_declassify(trace) << '\n';
}
