// The usual handler around main does not stop containers from growing inside.
// stdin: 3\n4\nfive\n
// expect: 1 3\n2 7\nerror: stoi
#include <cleave.h>
#include <exception>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

int main() try {
  std::vector<int> color(vault) amounts;
  std::string color(vault) history;
  for (std::string line; std::getline(std::cin, line);) {
    amounts.push_back(cleave_classify(std::stoi(line)));
    history += std::to_string(amounts.back());
    std::cout << cleave_declassify(history.size()) << ' '
              << cleave_declassify(std::accumulate(amounts.begin(), amounts.end(), 0)) << '\n';
  }
} catch (const std::exception &error) {
  std::cout << "error: " << error.what() << '\n';
  return 3;
}
