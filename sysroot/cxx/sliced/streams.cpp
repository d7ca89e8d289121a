// <iostream> refers to this only to bring in the constructor of the standard streams. Including
// that header must not do so here, where no constructor would run.
namespace std {
[[gnu::weak]] void ios_base_library_init() {}
} // namespace std
