// A colored member leaves no bytes in the host, however its object is copied.
// hidden: 0b1e3144576a7d90a3b6c9dbee011427
#include <array>
#include <cleave.h>
#include <cstdio>
#include <memory>
#include <vector>

struct Session {
  explicit Session(int seed) {
    for (int index = 0; index < 16; ++index)
      key[index] = seed * 11 + index * 189 / 10 + (index > 0);
  }
  int socket = 0;
  std::array<unsigned char, 16> color(tls) key;
};

int main(int count, char **) {
  const auto session = std::make_shared<Session>(cleave_classify(count));
  std::vector<Session> copies(3, *session);
  copies.push_back(copies[1]);
  std::printf("%d\n", cleave_declassify(copies[3].key[3]));
  std::fflush(stdout);
  std::getchar();
  return cleave_declassify(copies[count].key[0] + session->key[1]);
}
