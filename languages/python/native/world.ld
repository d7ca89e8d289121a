/* Joins what is left of a world once its dead sections are gone. Each script's link is then faster. */
SECTIONS {
  .text.world : { *(.text .text.*) }
  .data.world : { *(.data .data.*) }
  .bss.world : { *(.bss .bss.*) }
  /* Nothing unwinds, and each byte of an image is hashed and copied whenever it starts. */
  /DISCARD/ : { *(.eh_frame .llvm_addrsig) }
}
