// The host chooses among commands, whose overriders work on secrets.
// expect: balance 30\nbalance 60
#include <cleave.h>
#include <iostream>
#include <memory>
#include <vector>

static int color(vault) balance;

struct Command {
  virtual ~Command() = default;
  virtual void run() = 0;
};

struct Deposit : Command {
  int amount = 30;
  void run() override { balance += cleave_classify(amount); }
};

struct Show : Command {
  void run() override { std::cout << "balance " << cleave_declassify(balance) << '\n'; }
};

int main() {
  std::vector<std::unique_ptr<Command>> commands;
  for (int i = 0; i < 2; i++) {
    commands.push_back(std::make_unique<Deposit>());
    commands.push_back(std::make_unique<Show>());
  }
  for (const auto &command : commands)
    command->run();
}
