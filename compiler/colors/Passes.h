// Runs LLVM's own passes, named as `opt` names them.
#pragma once

#include "support/Llvm.h"

namespace cleave {

class Passes {
public:
  Passes();
  Passes(const Passes &) = delete;
  ~Passes();

  void run(Module &module, StringRef pipeline);
  void run(Function &function, StringRef pipeline);

private:
  struct Managers;
  std::unique_ptr<Managers> managers;
};

} // namespace cleave
