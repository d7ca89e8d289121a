// Globals and statics start with their colored members, whether they are set up early or late.
#include <cleave.h>
#include <cstdio>
#include <optional>

struct Account {
  int id;
  long color(bank) balance;
};

struct Savings : Account {
  constexpr Savings(long opening) : Account{2, opening} {}
  long color(bank) rate = 3;
};

struct Late {
  Late() : balance(cleave_classify(std::printf("starting\n"))) {}
  long color(bank) balance;
};

struct Cursor {
  char text[4] = {1, 2, 3, 4};
  char *next = text + 2;
};

struct Reader {
  int id;
  long color(bank) count;
  Cursor color(bank) cursor;
};

namespace bank {
constinit Reader reader{};
Account listed{1, 10};
const Account constant{1, 20};
constinit Savings savings(30);
inline Account many[3] = {{1, 40}, {2, 50}};
Late late;
Account copied = listed;
std::optional<Account> some = Account{1, 60}, none;
template <int N> Account numbered{N, N * 100};
} // namespace bank

struct Branch {
  static inline Account till{1, 70};
};

static Account &lazy() {
  static Account account{1, 80};
  return account;
}

static void show(const Account &account) {
  std::printf("%d %ld\n", account.id, cleave_declassify(account.balance));
}

int main() {
  using namespace bank;
  listed.balance++;
  lazy().balance++;
  none = some;
  reader.cursor.text[2] = 9;
  std::printf("%d\n", cleave_declassify(*reader.cursor.next));
  show(listed);
  show(constant);
  show(savings);
  for (const Account &account : many)
    show(account);
  show(copied);
  show(*none);
  show(numbered<2>);
  show(Branch::till);
  show(lazy());
  std::printf("%ld\n", cleave_declassify(savings.rate + late.balance + constant.balance));
}
