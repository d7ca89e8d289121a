cmake_minimum_required(VERSION 4.4)
find_package(Cleave REQUIRED)
project(vault C CXX)

set(SODIUM "" CACHE PATH "The folder src/libsodium in libsodium's source")
if(NOT EXISTS "${SODIUM}/include/sodium.h")
  message(FATAL_ERROR "Pass -DSODIUM=FOLDER, the folder src/libsodium in libsodium's source")
endif()

add_library(sodium STATIC
  "${SODIUM}/crypto_auth/hmacsha512/auth_hmacsha512.c"
  "${SODIUM}/crypto_hash/sha512/cp/hash_sha512_cp.c"
  "${SODIUM}/crypto_verify/sodium/verify.c"
  "${SODIUM}/sodium/utils.c")
target_include_directories(sodium SYSTEM PUBLIC "${SODIUM}/include/sodium")
# These stand in for its configure script.
target_compile_definitions(sodium PRIVATE CONFIGURED HAVE_EXPLICIT_BZERO NATIVE_LITTLE_ENDIAN)
# Functions that the vault never calls refer to parts of the library that are not built.
target_compile_options(sodium PRIVATE -ffunction-sections -w)
target_link_options(sodium INTERFACE -Wl,--gc-sections)

add_executable(vault vault.cpp)
target_compile_features(vault PRIVATE cxx_std_23)
target_link_libraries(vault PRIVATE sodium)
