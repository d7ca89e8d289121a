// A secret chooses the dynamic type, so the virtual calls stay inside.
// expect: 36 1
#include <cleave.h>
#include <iostream>
#include <memory>

struct Tariff {
  virtual ~Tariff() = default;
  virtual int price(int units) const = 0;
};

struct Flat : Tariff {
  int price(int) const override { return 20; }
};

struct Metered : Tariff {
  explicit Metered(int rate) : rate(rate) {}
  int price(int units) const override { return rate * units; }
  int rate;
};

static int color(vault) income = 5;

int main(int count, char **) {
  income += cleave_classify(count);
  std::unique_ptr<Tariff> color(vault) tariff;
  if (income > 5)
    tariff = std::make_unique<Metered>(income);
  else
    tariff = std::make_unique<Flat>();
  const bool is_metered = dynamic_cast<const Metered *>(tariff.get()) != nullptr;
  std::cout << cleave_declassify(tariff->price(6)) << ' ' << cleave_declassify(is_metered) << '\n';
}
