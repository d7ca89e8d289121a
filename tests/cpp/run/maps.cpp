// A map from strings to strings is filled, searched and emptied inside.
// hidden: 0d14294c7dbc0964cd44c95cfdac69340df4e9ecfd1c4984
#include <cleave.h>
#include <iostream>
#include <map>
#include <string>

static std::map<std::string, std::string> color(vault) passwords;

int main(int count, char **) {
  const int step = 6 + cleave_classify(count);
  for (int i = 0; i < 24; i++) {
    passwords["mail"].push_back(static_cast<char>(i * i * step + 13));
    passwords.emplace("site " + std::to_string(i * step % 10), "unset");
  }
  passwords.erase("site 3");
  size_t total = 0;
  for (const auto &[site, password] : passwords)
    total += site.size() + password.size();
  std::cout << cleave_declassify(passwords.size()) << ' ' << cleave_declassify(total) << ' '
            << cleave_declassify(passwords.contains("site 4")) << ' '
            << cleave_declassify(passwords.find("bank") == passwords.end()) << std::endl;
  std::cin.get();
}
