// Lines of the host's are copied into a colored string, and a result is copied out.
// stdin: attack at dawn\nretreat at dusk, by the northern road\n
// expect: nwad ta kcatta
#include <algorithm>
#include <cleave.h>
#include <iostream>
#include <string>

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    std::string color(vault) text(cleave_classify(line.size()), '\0');
    char color(vault) buffer[64];
    text.assign(buffer, cleave_classify_bytes(buffer, sizeof buffer, line.data(), line.size()));
    std::ranges::reverse(text);
    std::string reply(cleave_declassify(text.size()), '\0');
    cleave_declassify_bytes(reply.data(), text.data(), text.size());
    std::cout << reply << '\n';
  }
}
