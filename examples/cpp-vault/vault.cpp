// A password vault. The first line of input chooses its passphrase, and each other is a request:
//
//   put PASSPHRASE SITE PASSWORD     generate PASSPHRASE SITE     get PASSPHRASE SITE
#include <array>
#include <cleave.h>
#include <crypto_auth_hmacsha512.h>
#include <cstdlib>
#include <iostream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>

namespace {

constexpr size_t longest_field = 128, generated_length = 24;
constexpr int most_failures = 3;

class Vault {
public:
  Vault() { cleave_random(master_key.data(), master_key.size()); }

  void choose(const std::string &passphrase) { verifier = derive("passphrase " + passphrase); }

  std::string put(const std::string &passphrase, const std::string &site, std::string password) {
    if (!admits(passphrase))
      return refusal();
    passwords.insert_or_assign(site, std::move(password));
    return "stored";
  }

  std::string generate(const std::string &passphrase, const std::string &site) {
    constexpr std::string_view letters = "abcdefghijkmnpqrstuvwxyz23456789";
    const Digest digest = derive("password " + std::to_string(++generated));
    std::string password;
    for (size_t i = 0; i < generated_length; i++)
      password += letters[digest[i] % letters.size()];
    return put(passphrase, site, std::move(password));
  }

  std::string get(const std::string &passphrase, const std::string &site) {
    if (!admits(passphrase))
      return refusal();
    const auto found = passwords.find(site);
    return found == passwords.end() ? "no such site" : "password " + found->second;
  }

private:
  using Digest = std::array<unsigned char, crypto_auth_hmacsha512_BYTES>;

  Digest derive(const std::string &purpose) const {
    Digest digest;
    crypto_auth_hmacsha512(digest.data(), reinterpret_cast<const unsigned char *>(purpose.data()),
                           purpose.size(), master_key.data());
    return digest;
  }

  // Only a holder of the key could learn anything from how long the comparison takes.
  bool admits(const std::string &passphrase) {
    if (failures < most_failures)
      failures = derive("passphrase " + passphrase) == verifier ? 0 : failures + 1;
    return failures == 0;
  }

  std::string refusal() const { return failures < most_failures ? "wrong passphrase" : "locked"; }

  std::array<unsigned char, crypto_auth_hmacsha512_KEYBYTES> master_key;
  Digest verifier;
  std::map<std::string, std::string> passwords;
  int failures = 0;
  long generated = 0;
};

Vault color(vault) vault;

std::string next_field(std::istream &request) {
  std::string field;
  if (!(request >> field) || field.size() > longest_field)
    throw std::invalid_argument("a field is missing, or too long");
  char inside[longest_field];
  return {inside, cleave_classify_bytes(inside, sizeof inside, field.data(), field.size())};
}

void reply(const std::string &text) {
  // The client waits for each reply, so it is flushed.
  std::string released(cleave_declassify(text.size()), '\0');
  cleave_declassify_bytes(released.data(), text.data(), text.size());
  std::cout << released << std::endl;
}

void serve(std::istringstream request) {
  std::string verb;
  request >> verb;
  const std::string passphrase = next_field(request), site = next_field(request);
  if (verb == "put")
    reply(vault.put(passphrase, site, next_field(request)));
  else if (verb == "generate")
    reply(vault.generate(passphrase, site));
  else if (verb == "get")
    reply(vault.get(passphrase, site));
  else
    throw std::invalid_argument("the requests are put, generate and get");
}

} // namespace

int main() try {
  vault.choose(next_field(std::cin));
  for (std::string line; std::getline(std::cin >> std::ws, line);)
    try {
      serve(std::istringstream(line));
    } catch (const std::invalid_argument &error) {
      std::cout << "error: " << error.what() << std::endl;
    }
} catch (const std::exception &error) {
  std::cerr << "vault: " << error.what() << '\n';
  return EXIT_FAILURE;
}
