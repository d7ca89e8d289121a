// Where the unwinder finds the image's tables. Which of these it calls depends on how GCC was
// built.
#include <dlfcn.h>
#include <link.h>
#include <span>

extern "C" [[gnu::visibility("hidden")]] char __ehdr_start[], _end[];

namespace {

std::span<const Elf64_Phdr> segments() {
  const auto *header = reinterpret_cast<const Elf64_Ehdr *>(__ehdr_start);
  return {reinterpret_cast<const Elf64_Phdr *>(__ehdr_start + header->e_phoff), header->e_phnum};
}

} // namespace

int dl_iterate_phdr(int (*visit)(dl_phdr_info *, size_t, void *), void *context) {
  dl_phdr_info image{};
  image.dlpi_addr = reinterpret_cast<Elf64_Addr>(__ehdr_start);
  image.dlpi_name = "";
  image.dlpi_phdr = segments().data();
  image.dlpi_phnum = segments().size();
  // With these fields the unwinder would keep a cache, which executors would race for.
  return visit(&image, offsetof(dl_phdr_info, dlpi_adds), context);
}

int _dl_find_object(void *address, dl_find_object *image) noexcept {
  if (address < __ehdr_start || address >= _end)
    return -1;
  *image = {};
  image->dlfo_map_start = __ehdr_start;
  image->dlfo_map_end = _end;
  for (const Elf64_Phdr &segment : segments())
    if (segment.p_type == PT_GNU_EH_FRAME)
      image->dlfo_eh_frame = __ehdr_start + segment.p_vaddr;
  return 0;
}
