// An exception of the library's that nothing catches stops the program, as it does a plain one.
// signal: SIGABRT
// expect: 2
#include <cleave.h>
#include <iostream>
#include <vector>

int main(int count, char **) {
  std::vector<int> color(vault) table{1, 2, 3};
  int color(vault) index = cleave_classify(count);
  std::cout << cleave_declassify(table.at(index)) << std::endl;
  std::cout << cleave_declassify(table.at(index + 5)) << std::endl;
}
