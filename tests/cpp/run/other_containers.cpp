// Hash tables, sets, lists and queues work inside.
#include <cleave.h>
#include <deque>
#include <iostream>
#include <list>
#include <queue>
#include <set>
#include <string>
#include <unordered_map>

int main(int count, char **) {
  int color(vault) state = cleave_classify(count);
  std::unordered_map<std::string, int> color(vault) counts;
  std::set<int> color(vault) seen;
  std::list<int> color(vault) chain;
  std::deque<int> color(vault) window;
  std::priority_queue<int> color(vault) best;
  for (int i = 0; i < 300; i++) {
    state = (state * 75 + 74) % 65537;
    counts[std::to_string(state % 40)]++;
    seen.insert(state % 100);
    chain.push_front(state);
    window.push_back(state);
    if (state % 3 == 0)
      window.pop_front();
    best.push(state);
  }
  chain.sort();
  std::cout << cleave_declassify(counts["7"]) << ' ' << cleave_declassify(seen.size()) << ' '
            << cleave_declassify(chain.front()) << ' ' << cleave_declassify(window.front()) << ' '
            << cleave_declassify(best.top()) << '\n';
}
