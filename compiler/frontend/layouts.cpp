// Describes the structs that have colored fields, in the JSON that docs/interfaces.md defines.
#include "frontend.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"

#include "llvm/Support/FormatVariadic.h"

using namespace clang;
namespace json = llvm::json;

namespace cleave {
namespace {

int64_t sizeOf(const ASTContext &context, QualType type) {
  return context.getTypeSizeInChars(type).getQuantity();
}

int64_t offsetOf(const FieldDecl &field) {
  const ASTContext &context = field.getASTContext();
  return context.toCharUnitsFromBits(int64_t(context.getFieldOffset(&field))).getQuantity();
}

const RecordDecl *recordOf(const ASTContext &context, QualType type) {
  const RecordDecl *record =
      context.getBaseElementType(type).getAtomicUnqualifiedType()->getAsRecordDecl();
  return record ? record->getDefinition() : nullptr;
}

/// A union's members are left out: its bytes may be a number that only looks like a pointer.
void findPointers(const ASTContext &context, QualType type, int64_t offset, json::Array &found) {
  type = type.getAtomicUnqualifiedType();
  if (type->isObjectPointerType()) {
    found.push_back(offset);
  } else if (const ConstantArrayType *array = context.getAsConstantArrayType(type)) {
    const QualType element = array->getElementType();
    const size_t before = found.size();
    for (int64_t index = 0; index < array->getSExtSize() && (index == 0 || found.size() > before);
         ++index)
      findPointers(context, element, offset + (index * sizeOf(context, element)), found);
  } else if (const RecordDecl *record = type->getAsRecordDecl(); record && !record->isUnion()) {
    for (const FieldDecl *field : record->fields())
      findPointers(context, field->getType(), offset + offsetOf(*field), found);
  }
}

json::Value describeField(const FieldDecl &field, StringRef color) {
  const ASTContext &context = field.getASTContext();
  json::Array pointers;
  findPointers(context, field.getType(), 0, pointers);
  const CharUnits alignment =
      std::max(context.getDeclAlign(&field), context.getTypeAlignInChars(field.getType()));
  return json::Object{
      {"name", field.getName()},          {"color", color.str()},
      {"offset", offsetOf(field)},        {"size", sizeOf(context, field.getType())},
      {"align", alignment.getQuantity()}, {"pointers", std::move(pointers)}};
}

/// Says whether the field can have a twin.
bool checkField(const FieldDecl &field, const Color &color) {
  const ASTContext &context = field.getASTContext();
  const auto refuse = [&](StringRef what, StringRef remedy) {
    report(context.getDiagnostics(), color.written, "%0 cannot have a color; %1") << what << remedy;
    return false;
  };
  if (field.isBitField())
    return refuse("a bit-field", "make it a whole field, or color a struct that holds it");
  if (field.getParent()->isUnion())
    return refuse("a member of a union", "color the whole union");
  if (field.getType()->isIncompleteArrayType() || sizeOf(context, field.getType()) == 0)
    return refuse("an array of no fixed size", "make it a colored pointer to an allocation");
  return true;
}

} // namespace

const json::Value *layoutOf(const ASTContext &context, QualType type) {
  const auto found = fileColors().layouts.find(recordOf(context, type));
  return found == fileColors().layouts.end() ? nullptr : &found->second;
}

std::string textOf(const json::Value &layout) { return llvm::formatv("{0}", layout); }

void describeRecord(RecordDecl &record) {
  ASTContext &context = record.getASTContext();
  FileColors &colors = fileColors();
  if (record.isInvalidDecl() || colors.fields.empty())
    return;
  json::Array fields;
  json::Array parts;
  llvm::SmallVector<FieldDecl *> colored;
  for (FieldDecl *field : record.fields()) {
    if (const auto *color = colors.fields.find(field); color != colors.fields.end()) {
      if (checkField(*field, color->second)) {
        fields.push_back(describeField(*field, color->second.name));
        colored.push_back(field);
      }
    } else if (const json::Value *part = layoutOf(context, field->getType())) {
      if (record.isUnion() || field->getType()->isAtomicType())
        report(context.getDiagnostics(), field->getLocation(),
               "%0 has colored fields, so it can be neither atomic nor part of a union; "
               "keep a pointer to it here")
            << field;
      parts.push_back(json::Object{{"offset", offsetOf(*field)},
                                   {"size", sizeOf(context, field->getType())},
                                   {"layout", *part}});
    }
  }
  if (fields.empty() && parts.empty())
    return;

  const json::Value layout =
      json::Object{{"name", record.getName()},
                   {"size", sizeOf(context, context.getCanonicalTagType(&record))},
                   {"fields", std::move(fields)},
                   {"parts", std::move(parts)}};
  for (const auto &[index, field] : llvm::enumerate(colored))
    annotate(*field, llvm::formatv("cleave.field.{0}.{1}", index, layout).str());
  // In registers, a copy of the struct would have no address by which to find its twins.
  record.setArgPassingRestrictions(RecordArgPassingKind::CanNeverPassInRegs);
  colors.layouts.emplace(&record, layout);
}

} // namespace cleave
