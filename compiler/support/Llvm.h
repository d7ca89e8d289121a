// The parts of LLVM that nearly every file uses.
#pragma once

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/FormatVariadic.h>

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace cleave {
using namespace llvm; // NOLINT(google-build-using-namespace): this program is an LLVM tool

/// Calls the function of that name, and declares it if need be.
inline CallInst *callNamed(IRBuilder<> &builder, const Twine &name, Type *result,
                           ArrayRef<Value *> arguments) {
  const auto types = map_to_vector(arguments, [](const Value *each) { return each->getType(); });
  Module &module = *builder.GetInsertBlock()->getModule();
  CallInst *call = builder.CreateCall(
      module.getOrInsertFunction(name.str(), FunctionType::get(result, types, false)), arguments);
  call->setDoesNotThrow();
  return call;
}

} // namespace cleave
