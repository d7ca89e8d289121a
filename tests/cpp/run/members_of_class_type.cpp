// A colored string or vector lives in the twin, and its buffer in the enclave's heap.
#include <cleave.h>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

struct Login {
  std::string site;
  std::string color(vault) password;
  std::vector<int> color(vault) codes;
};

static Login master;

static void show(const Login &login) {
  char text[64] = {};
  cleave_declassify_bytes(text, login.password.data(), login.password.size());
  std::printf("%s %s %zu\n", login.site.c_str(), text, cleave_declassify(login.codes.size()));
}

int main() {
  master.password += 'm';
  show(master);

  std::vector<Login> logins;
  for (int index = 0; index < 9; ++index) {
    Login login;
    login.site = std::to_string(index);
    login.password.assign(cleave_classify(index * 4), 'p');
    login.codes.push_back(cleave_classify(index));
    logins.push_back(std::move(login));
  }
  logins.erase(logins.begin() + 2);
  std::swap(logins[1], logins[6]);
  logins[0] = master;
  auto copy = std::make_unique<Login>(logins[1]);
  logins[1].password.clear();
  for (const Login &login : logins)
    show(login);
  show(*copy);
}
