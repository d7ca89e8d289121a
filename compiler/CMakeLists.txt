cmake_minimum_required(VERSION 4.4)
project(cleave-compiler C CXX)

set(CMAKE_CXX_STANDARD 23)
# Nothing here is a module, and the scan for them would be repeated by clang-tidy.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp colors/*.cpp fields/*.cpp check/*.cpp split/*.cpp)
add_executable(cleave-split Main.cpp ${sources})
target_include_directories(cleave-split PRIVATE .)
target_include_directories(cleave-split SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_options(cleave-split PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                                            -fno-exceptions)
target_precompile_headers(cleave-split PRIVATE support/Llvm.h)
target_link_libraries(cleave-split PRIVATE LLVM)

add_subdirectory(frontend)
