// One enclave's container cannot hold another's secret.
#include <cleave.h>
#include <vector>

static int color(red) salary = 100;
static std::vector<int> color(blue) salaries;

int main() {
  salaries.push_back(salary); // error
}
