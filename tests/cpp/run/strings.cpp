// A string grows past its inline buffer, and is searched, cut and compared inside.
// hidden: 0d14294c7dbc0964cd44c95cfdac69340df4e9ecfd1c4984
#include <cleave.h>
#include <iostream>
#include <string>

static std::string color(vault) phrase;

int main(int count, char **) {
  const int step = 6 + cleave_classify(count);
  for (int i = 0; i < 24; i++)
    phrase += static_cast<char>(i * i * step + 13);
  std::string longer = "<" + phrase + ">" + std::to_string(phrase[3]);
  longer.replace(2, 3, "---").insert(0, phrase.substr(20));
  std::cout << cleave_declassify(longer.size()) << ' ' << cleave_declassify(longer.find('>')) << ' '
            << cleave_declassify(longer < phrase) << ' '
            << cleave_declassify(longer.ends_with("76")) << std::endl;
  std::cin.get();
}
