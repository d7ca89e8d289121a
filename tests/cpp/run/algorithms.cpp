// Sorting and searching stay inside, and cost the host one wait for each result.
// max-waits: 8
#include <algorithm>
#include <cleave.h>
#include <cstdio>
#include <numeric>
#include <vector>

int main(int count, char **) {
  int color(vault) state = cleave_classify(count);
  std::vector<int> color(vault) salaries(2000);
  std::generate(salaries.begin(), salaries.end(),
                [&] { return state = (state * 75 + 74) % 65537; });
  std::vector<int> color(vault) by_digit = salaries;

  std::sort(salaries.begin(), salaries.end());
  std::stable_sort(by_digit.begin(), by_digit.end(), [](int a, int b) { return a % 10 < b % 10; });
  const auto rank = std::lower_bound(salaries.begin(), salaries.end(), 30000) - salaries.begin();
  const long total = std::accumulate(salaries.begin(), salaries.end(), 0L);
  std::printf("%d ", cleave_declassify(salaries[salaries.size() / 2]));
  std::printf("%d ", cleave_declassify(by_digit[777]));
  std::printf("%ld %ld\n", cleave_declassify(rank), cleave_declassify(total));
}
