// Colored members follow trivial, implicit and hand-written copies and moves.
#include <cleave.h>
#include <compare>
#include <cstdio>
#include <utility>

struct Trivial {
  int id;
  int color(bank) balance;
};

struct Counted {
  static inline int copies;
  Counted() = default;
  Counted(const Counted &) { ++copies; }
  Counted &operator=(const Counted &) {
    ++copies;
    return *this;
  }
};

// The run of plain members would be copied as one block.
struct Implicit {
  Counted counted;
  int before;
  int color(bank) balance;
  char color(bank) code[4];
  int after;
  Trivial pair[2];
};

struct Written {
  int color(bank) balance;
  explicit Written(int opening) : balance(opening) {}
  Written(const Written &other) : balance(other.balance + 1) {}
  Written(Written &&other) noexcept : balance(std::exchange(other.balance, 0)) {}
  Written &operator=(Written other) {
    std::swap(balance, other.balance);
    return *this;
  }
};

struct Key {
  int color(bank) high, low color(bank);
  auto operator<=>(const Key &) const = default;
};

static Trivial doubled(Trivial account) {
  account.balance *= 2;
  return account;
}

static Trivial chosen(bool first, const Trivial &left, const Trivial &right) {
  return first ? left : right;
}

static Implicit opened() {
  Implicit result{{}, 1, 2, {3, 4}, 5, {{6, 7}, {8, 9}}};
  result.balance += 10;
  return result;
}

static void show(const Implicit &it) {
  std::printf("%d %d %d %d %d\n", it.before + it.after, cleave_declassify(it.balance),
              cleave_declassify(it.code[1]), it.pair[1].id, cleave_declassify(it.pair[1].balance));
}

int main(int count, char **) {
  Trivial first{1, 10}, second = first, third{};
  second.balance++;
  third = first = doubled(second);
  const Trivial &kept = doubled(doubled({4, 1}));
  auto [id, balance] = chosen(count > 1, first, kept);
  std::swap(second, third);
  std::printf("%d %d %d %d %d\n", cleave_declassify(first.balance),
              cleave_declassify(second.balance), cleave_declassify(third.balance), id,
              cleave_declassify(balance));

  Implicit original = opened(), copy = original, assigned{};
  original.balance = original.pair[1].balance = original.code[1] = 0;
  assigned = std::move(copy);
  show(original);
  show(copy);
  show(assigned);

  Written one(5), two = one, three = std::move(one);
  one = two;
  std::printf("%d %d %d\n", cleave_declassify(one.balance), cleave_declassify(two.balance),
              cleave_declassify(three.balance));
  std::printf("%d\n", cleave_declassify(Key{1, 2} < Key{1, 3}));
}
