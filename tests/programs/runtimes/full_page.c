/* Pads the executable's code with no-ops, so that its last page has no bytes to spare. */
__asm__(".pushsection .fini; .balign 4096; .skip 4096 - 32, 0x90; .popsection");
