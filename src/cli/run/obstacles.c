#include "cli/run/obstacles.h"

#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "cli/system_code.h"

static bool is_executable(const char *path, struct stat *status) {
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, X_OK) == 0;
}

/* The file that execvp would pick. */
static bool find(const char *program, char path[PATH_MAX], struct stat *status) {
    if (strchr(program, '/'))
        return snprintf(path, PATH_MAX, "%s", program) < PATH_MAX && is_executable(path, status);
    for (const char *folders = getenv("PATH"); folders;) {
        int length = (int)strcspn(folders, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", length, folders, length ? "/" : "", program);
        if (is_executable(path, status))
            return true;
        folders = folders[length] ? folders + length + 1 : NULL;
    }
    return false;
}

/* NULL if it cannot be read, which libelf's functions accept. */
static Elf *open_program(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    elf_cntl(elf, ELF_C_FDREAD);
    close(fd);
    return elf;
}

/* NULL for a static program. */
static const char *loader_of(Elf *elf) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_INTERP)
            continue;
        Elf_Data *path =
            elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_BYTE);
        return path && memchr(path->d_buf, '\0', path->d_size) ? path->d_buf : "";
    }
    return NULL;
}

/* These runtimes bring a malloc, and must be the first to run. */
static bool has_sanitizer(Elf *elf) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr head;
        GElf_Sym symbol;
        if (!gelf_getshdr(section, &head) || head.sh_type != SHT_DYNSYM)
            continue;
        for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
            const char *name = elf_strptr(elf, head.sh_link, symbol.st_name);
            if (name && (!strcmp(name, "__asan_init") || !strcmp(name, "__tsan_init") ||
                         !strcmp(name, "__msan_init")))
                return true;
        }
    }
    return false;
}

static const char *obstacle_in(Elf *elf, bool is_for_mode) {
    if (elf_kind(elf) != ELF_K_ELF)
        return NULL;
    if (gelf_getclass(elf) != ELFCLASS64)
        return "it is a 32-bit program; build it for 64 bits";
    const char *loader = loader_of(elf);
    if (!loader)
        return "it is linked statically, so no library can be preloaded; link it without -static";
#ifdef __GLIBC__
    if (is_for_mode && strstr(loader, "ld-musl"))
        return "it is linked with musl, and this kprof with glibc; build it with glibc";
#endif
    return is_for_mode && has_sanitizer(elf)
               ? "it is built with a sanitizer; build it without -fsanitize"
               : NULL;
}

const char *cli_obstacle_to_preloading(const char *program, bool is_for_mode) {
    char path[PATH_MAX];
    struct stat status;
    if (!find(program, path, &status))
        return NULL;
    if ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
        (status.st_mode & S_ISGID && status.st_gid != getgid()))
        return "it is set-uid or set-gid, so the loader ignores preloaded libraries; profile a "
               "copy without that bit";
    Elf *elf = open_program(path);
    const char *obstacle = obstacle_in(elf, is_for_mode);
    elf_end(elf);
    return obstacle;
}

/* A stripped program still has the names of the options, or that of the shared library. */
static bool may_get_libkprof(Elf *elf) {
    static const char *const signs[] = {"libkprof", "KPROF_", "dlopen"};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr head;
        bool is_text = gelf_getshdr(section, &head) &&
                       (head.sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR)) == SHF_ALLOC;
        const Elf_Data *data = is_text ? elf_rawdata(section, NULL) : NULL;
        for (size_t i = 0; data && data->d_buf && i < KPI_LENGTH(signs); i++)
            if (memmem(data->d_buf, data->d_size, signs[i], strlen(signs[i])))
                return true;
    }
    return false;
}

bool cli_lacks_libkprof(const char *program) {
    char path[PATH_MAX];
    struct stat status;
    if (!find(program, path, &status) || cli_is_system_program(path))
        return false;
    Elf *elf = open_program(path);
    bool lacks_it = elf_kind(elf) == ELF_K_ELF && !may_get_libkprof(elf);
    elf_end(elf);
    return lacks_it;
}
