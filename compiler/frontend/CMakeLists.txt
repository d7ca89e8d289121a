# The plugin takes clang's symbols from the process that loads it, so it links no library.
add_library(cleave-plugin MODULE attribute.cpp classes.cpp declarations.cpp effect.cpp folding.cpp
                                 layouts.cpp marks.cpp objects.cpp plugin.cpp rewriter.cpp)
set_target_properties(cleave-plugin PROPERTIES PREFIX "")
target_include_directories(cleave-plugin SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
# Its time is nothing beside clang's own, so it is built for a quick build.
target_compile_options(cleave-plugin PRIVATE -O0 -fno-exceptions -Wall -Wextra)
target_precompile_headers(cleave-plugin PRIVATE <clang/AST/ASTContext.h> <clang/AST/Attr.h>
                          <clang/AST/ExprCXX.h> <clang/AST/StmtCXX.h>)
