// A colored static local is constructed once, on first use, even if a secret decides when that is.
// expect: 0 8 9 1 3
#include <cleave.h>
#include <iostream>
#include <vector>

static int color(vault) constructed;

struct Counter {
  explicit Counter(int first) : value(first) { constructed++; }
  int value;
};

static int next_id(int first) {
  static Counter color(vault) counter(first);
  return counter.value++;
}

static std::vector<int> &history() {
  static std::vector<int> color(vault) entries{1, 2};
  return entries;
}

int main(int count, char **) {
  std::cout << cleave_declassify(constructed) << ' ';
  std::cout << cleave_declassify(next_id(7 + cleave_classify(count))) << ' ';
  std::cout << cleave_declassify(next_id(100)) << ' ';
  std::cout << cleave_declassify(constructed) << ' ';
  if (constructed == 1)
    history().push_back(3);
  std::cout << cleave_declassify(history().size()) << '\n';
}
