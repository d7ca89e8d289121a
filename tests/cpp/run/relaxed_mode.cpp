// In relaxed mode the host's numbers go into a colored container unclassified.
// flags: --mode=relaxed
// args: 4 8 4
// expect: 2 2
#include <cleave.h>
#include <iostream>
#include <map>

static std::map<int, int> color(vault) votes;

int main(int count, char **arguments) {
  for (int i = 1; i < count; i++)
    votes[std::atoi(arguments[i])]++;
  std::cout << cleave_declassify(votes.size()) << ' ' << cleave_declassify(votes[4]) << '\n';
}
