// The three things that the player takes from bionic and glibc lacks, so that it runs under qemu.
int __libc_start_main(void *main, int count, char **arguments, void *init, void *fini, void *loader_fini, void *stack);
int *__errno_location(void);

void __libc_init(long *stack, void *unused, void *main, void *structors) {
    __libc_start_main(main, (int)stack[0], (char **)(stack + 1), 0, 0, 0, stack);
}

int *__errno(void) { return __errno_location(); }

int __android_log_write(int priority, const char *tag, const char *text) { return 1; }
