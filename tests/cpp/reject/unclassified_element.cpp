// A host value needs classifying before it goes into a colored container.
#include <cleave.h>
#include <vector>

static std::vector<int> color(vault) amounts;

int main(int count, char **) {
  amounts.push_back(count); // error
}
