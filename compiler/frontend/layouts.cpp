// Describes the structs that have colored fields, in the JSON that docs/interfaces.md defines.
#include "marks.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/RecordLayout.h"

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

int64_t offsetOf(const CXXBaseSpecifier &base, const RecordDecl &derived) {
  const ASTRecordLayout &layout = derived.getASTContext().getASTRecordLayout(&derived);
  const CXXRecordDecl *record = base.getType()->getAsCXXRecordDecl();
  return (base.isVirtual() ? layout.getVBaseClassOffset(record) : layout.getBaseClassOffset(record))
      .getQuantity();
}

ArrayRef<CXXBaseSpecifier> basesOf(const RecordDecl &record) {
  const auto *derived = dyn_cast<CXXRecordDecl>(&record);
  return derived ? ArrayRef(derived->bases_begin(), derived->bases_end())
                 : ArrayRef<CXXBaseSpecifier>();
}

RecordDecl *recordOf(const ASTContext &context, QualType type) {
  const RecordDecl *record =
      context.getBaseElementType(type).getAtomicUnqualifiedType()->getAsRecordDecl();
  return record ? record->getDefinition() : nullptr;
}

/// Twins are told apart by it, so it is the same in every file, and in C.
std::string nameOf(const RecordDecl &record) {
  if (!isa<CXXRecordDecl>(record) || !record.getIdentifier())
    return record.getName().str();
  PrintingPolicy policy = record.getASTContext().getPrintingPolicy();
  policy.AnonymousTagLocations = false;
  policy.SuppressDefaultTemplateArgs = false;
  policy.UsePreferredNames = false;
  std::string name;
  llvm::raw_string_ostream out(name);
  // C puts no struct inside another.
  record.getNameForDiagnostic(out, policy,
                              !cast<CXXRecordDecl>(record).isCLike() ||
                                  !record.getEnclosingNamespaceContext()->isTranslationUnit());
  return name;
}

/// Such an object may own memory or point into itself, so its bytes are never copied.
bool isPinned(const ASTContext &context, QualType type) {
  const auto *record = dyn_cast_if_present<CXXRecordDecl>(recordOf(context, type));
  return record &&
         (record->hasNonTrivialCopyConstructor() || record->hasNonTrivialMoveConstructor()) &&
         (record->hasNonTrivialCopyAssignment() || record->hasNonTrivialMoveAssignment());
}

/// A union's members are left out: its bytes may be a number that only looks like a pointer.
void findPointers(const ASTContext &context, QualType type, int64_t offset, json::Array &found,
                  bool isBase = false) {
  type = type.getAtomicUnqualifiedType();
  if (type->isObjectPointerType() || type->isReferenceType()) {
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
    for (const CXXBaseSpecifier &base : basesOf(*record))
      if (!base.isVirtual())
        findPointers(context, base.getType(), offset + offsetOf(base, *record), found, true);
    if (const auto *whole = dyn_cast<CXXRecordDecl>(record); whole && !isBase)
      for (const CXXBaseSpecifier &base : whole->vbases())
        findPointers(context, base.getType(), offset + offsetOf(base, *record), found, true);
  }
}

json::Value describeField(const FieldDecl &field, StringRef color) {
  const ASTContext &context = field.getASTContext();
  json::Array pointers;
  findPointers(context, field.getType(), 0, pointers);
  const CharUnits alignment =
      std::max(context.getDeclAlign(&field), context.getTypeAlignInChars(field.getType()));
  json::Object description{
      {"name", field.getName()},          {"color", color.str()},
      {"offset", offsetOf(field)},        {"size", sizeOf(context, field.getType())},
      {"align", alignment.getQuantity()}, {"pointers", std::move(pointers)}};
  if (isPinned(context, field.getType()))
    description["pinned"] = true;
  return description;
}

/// Such errors leave the syntax tree whole, so the other checks go on.
template <unsigned Length>
DiagnosticBuilder refuse(const Decl &within, SourceLocation where,
                         const char (&format)[Length]) { // NOLINT(*-avoid-c-arrays)
  ++fileColors().refusals;
  return report(within.getASTContext().getDiagnostics(), where, format);
}

/// Says whether the field can have a twin.
bool checkField(const FieldDecl &field, const Color &color) {
  const ASTContext &context = field.getASTContext();
  const auto refuse = [&](StringRef what, StringRef remedy) {
    cleave::refuse(field, color.written, "%0 cannot have a color; %1") << what << remedy;
    return false;
  };
  if (field.isBitField())
    return refuse("a bit-field", "make it a whole field, or color a struct that holds it");
  if (field.getParent()->isUnion())
    return refuse("a member of a union", "color the whole union");
  if (field.getType()->isReferenceType())
    return refuse("a member that is a reference", "make it a pointer");
  if (field.hasAttr<NoUniqueAddressAttr>())
    return refuse("a member with no unique address", "remove the attribute");
  if (field.getType()->isIncompleteArrayType() || sizeOf(context, field.getType()) == 0)
    return refuse("an array of no fixed size", "make it a colored pointer to an allocation");
  return true;
}

json::Value describePart(int64_t offset, int64_t size, const json::Value &layout) {
  return json::Object{{"offset", offset}, {"size", size}, {"layout", layout}};
}

/// Its bases, and the element for which a node of the library's containers has raw bytes.
json::Array unnamedParts(const RecordDecl &record) {
  const ASTContext &context = record.getASTContext();
  json::Array parts;
  for (const CXXBaseSpecifier &base : basesOf(record))
    if (const json::Value *part = layoutOf(context, base.getType())) {
      if (base.isVirtual())
        refuse(record, base.getBeginLoc(),
               "%0 has colored members, so it cannot be a virtual base; inherit from it plainly")
            << base.getType();
      parts.push_back(describePart(offsetOf(base, record), sizeOf(context, base.getType()), *part));
    }
  if (const auto *buffer = dyn_cast<ClassTemplateSpecializationDecl>(&record);
      buffer && isInLibrary(record) &&
      llvm::is_contained({"__aligned_membuf", "__aligned_buffer"}, record.getName())) {
    const QualType element = buffer->getTemplateArgs()[0].getAsType();
    if (const json::Value *part = layoutOf(context, element))
      parts.push_back(describePart(0, sizeOf(context, element), *part));
  }
  return parts;
}

} // namespace

bool isInLibrary(const Decl &declaration) {
  for (const DeclContext *scope = declaration.getDeclContext(); scope; scope = scope->getParent())
    if (const auto *space = dyn_cast<NamespaceDecl>(scope);
        space && (space->isStdNamespace() || space->getName() == "__gnu_cxx"))
      return true;
  return false;
}

const json::Value *layoutOf(const ASTContext &context, QualType type) {
  RecordDecl *record = recordOf(context, type);
  // Nothing announces a lambda's class, nor a class before the bodies of its methods.
  if (isa_and_present<CXXRecordDecl>(record))
    describeRecord(*record);
  const auto found = fileColors().layouts.find(record);
  return found == fileColors().layouts.end() ? nullptr : &found->second;
}

std::string textOf(const json::Value &layout) { return llvm::formatv("{0}", layout); }

void describeRecord(RecordDecl &record) {
  ASTContext &context = record.getASTContext();
  FileColors &colors = fileColors();
  if (record.isInvalidDecl() || colors.fields.empty() || !record.isCompleteDefinition() ||
      record.isDependentContext() || !colors.described.insert(&record).second)
    return;
  json::Array fields;
  json::Array parts = unnamedParts(record);
  llvm::SmallVector<FieldDecl *> colored;
  for (FieldDecl *field : record.fields()) {
    if (adoptColor(*field)) {
      const Color color = colors.fields.lookup(field);
      if (field->hasAttrs())
        llvm::erase_if(field->getAttrs(), [](const Attr *each) {
          const auto *annotation = dyn_cast<AnnotateAttr>(each);
          return annotation && annotation->getAnnotation().starts_with(colorPrefix);
        });
      if (checkField(*field, color)) {
        fields.push_back(describeField(*field, color.name));
        colored.push_back(field);
      }
    } else if (const json::Value *part = layoutOf(context, field->getType())) {
      // The library's unions, as in std::optional, never read one member as another.
      if ((record.isUnion() && !isInLibrary(record)) || field->getType()->isAtomicType())
        refuse(record, field->getLocation(),
               "%0 has colored fields, so it can be neither atomic nor part of a union; "
               "keep a pointer to it here")
            << field;
      parts.push_back(describePart(offsetOf(*field), sizeOf(context, field->getType()), *part));
      // clang copies and clears members in code for which it has no expression.
      if (context.getLangOpts().CPlusPlus)
        annotateLayout(*field, *part);
    }
  }
  if (fields.empty() && parts.empty())
    return;

  const json::Value layout =
      json::Object{{"name", nameOf(record)},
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
