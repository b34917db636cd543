#include "cli/run/symbols/objects.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "system/file.h"

#define VDSO "[vdso]"

enum { COMPRESSED_WITH_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which older headers lack */

static const char *section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *head) {
    size_t names;
    const char *name = elf_getshdrstrndx(elf, &names) == 0 && gelf_getshdr(section, head)
                           ? elf_strptr(elf, names, head->sh_name)
                           : NULL;
    return name ? name : "";
}

/* The file's bytes at an address, or NULL unless it has `size` of them there. */
static const unsigned char *bytes_at(const struct cli_object *object, uint64_t address,
                                     uint64_t size) {
    size_t file_size;
    const char *file = object->elf ? elf_rawfile(object->elf, &file_size) : NULL;
    GElf_Phdr segment;
    for (int i = 0; file && gelf_getphdr(object->elf, i, &segment); i++) {
        uint64_t offset = address - segment.p_vaddr + segment.p_offset;
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz &&
            offset <= file_size && size <= file_size - offset)
            return (const unsigned char *)file + offset;
    }
    return NULL;
}

static uint64_t add_displacement(uint64_t base, const unsigned char *bytes) {
    int32_t displacement;
    memcpy(&displacement, bytes, sizeof displacement);
    return base + (uint64_t)(int64_t)displacement;
}

/* Searches .eh_frame_hdr, in the one form that linkers write: a head, and then for each function
 * its start and its entry, both relative to the head. */
uint64_t cli_function_start(const struct cli_object *object, uint64_t address) {
    enum { HEAD = 12, COUNT_AT = 8, ROW = 8, LENGTH_AT = 12 };
    static const unsigned char form[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                         DW_EH_PE_datarel | DW_EH_PE_sdata4};
    GElf_Phdr segment = {0};
    for (int i = 0; object->elf && segment.p_type != PT_GNU_EH_FRAME; i++)
        if (!gelf_getphdr(object->elf, i, &segment))
            return address;
    const unsigned char *table = bytes_at(object, segment.p_vaddr, segment.p_filesz);
    if (!table || segment.p_filesz < HEAD || memcmp(table, form, sizeof form) != 0)
        return address;
    uint64_t low = 0, high = add_displacement(0, table + COUNT_AT);
    if (high > (segment.p_filesz - HEAD) / ROW)
        return address;
    while (low < high) {
        uint64_t middle = (low + high) / 2;
        if (add_displacement(segment.p_vaddr, table + HEAD + middle * ROW) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return address;
    const unsigned char *row = table + HEAD + (low - 1) * ROW;
    const unsigned char *entry =
        bytes_at(object, add_displacement(segment.p_vaddr, row + ROW / 2), LENGTH_AT + 4);
    uint64_t start = add_displacement(segment.p_vaddr, row);
    return entry && address < add_displacement(start, entry + LENGTH_AT) ? start : address;
}

/* On x86-64 a function of the vDSO may be just a jump to one that has no symbol. */
static uint64_t target_of_jump(const struct cli_object *object, uint64_t start, uint64_t size) {
    enum { JUMP = 0xe9, JUMP_SIZE = 5, LONGEST = 16 };
    GElf_Ehdr head;
    const unsigned char *code = size >= JUMP_SIZE && size <= LONGEST
                                    ? bytes_at(object, start + size - JUMP_SIZE, JUMP_SIZE)
                                    : NULL;
    return code && *code == JUMP && gelf_getehdr(object->elf, &head) && head.e_machine == EM_X86_64
               ? add_displacement(start + size, code + 1)
               : 0;
}

/* An undefined symbol counts too if it has an address, which is a stub's for a library function.
 * Of two names for one function, such as __libc_malloc and malloc, the shorter is taken, whatever
 * version follows it. */
static void read_symbols(struct cli_object *object) {
    bool is_vdso = !strcmp(object->path, VDSO);
    for (int i = 0, count = dwfl_module_getsymtab(object->module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name =
            dwfl_module_getsym_info(object->module, i, &symbol, &start, NULL, NULL, NULL);
        if (!name || GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_value)
            continue;
        struct cli_range range = {start, start + (symbol.st_size ? symbol.st_size : 1),
                                  (uint32_t)strcspn(name, "@"), (void *)name};
        cli_add_range(&object->symbols, range);
        object->has_own_symbols |= GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
        range.start = is_vdso ? target_of_jump(object, start, symbol.st_size) : 0;
        range.end = range.start + 1;
        if (range.start)
            cli_add_range(&object->symbols, range);
    }
    cli_sort_ranges(&object->symbols);
}

/* The program ran on this kernel, so the command's vDSO is the same. Gives a file with a copy. */
static int open_vdso(void) {
    const Elf64_Ehdr *head = (const void *)getauxval(AT_SYSINFO_EHDR);
    int fd = head ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (fd >= 0)
        kpi_write_all(fd, (const char *)head,
                      head->e_shoff + (size_t)head->e_shnum * head->e_shentsize);
    return fd;
}

/* Opens the path unless it is given a descriptor. NULL if the file cannot be read. */
static Dwfl_Module *open_module(const char *path, int fd) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
    Dwfl *session = dwfl_begin(&callbacks);
    if (!session)
        return NULL;
    Dwfl_Module *module = dwfl_report_elf(session, path, path, fd, 0, true);
    dwfl_report_end(session, NULL, NULL);
    return module;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const struct cli_object *)a)->path, ((const struct cli_object *)b)->path);
}

struct cli_object *cli_object_at(const char *path) {
    static struct cli_object unknown = {.path = ""};
    static void *objects;
    struct cli_object **known = tfind(&(struct cli_object){.path = path}, &objects, compare_paths);
    if (known)
        return *known;
    struct cli_object *object = kpi_new(&cli_symbol_arena, struct cli_object);
    if (!object)
        return &unknown;
    object->path = cli_keep(kpi_text_of(path));
    tsearch(object, &objects, compare_paths);
    int vdso = strcmp(path, VDSO) ? -1 : open_vdso();
    object->module = *path == '/' || vdso >= 0 ? open_module(path, vdso) : NULL;
    if (object->module) {
        object->elf = dwfl_module_getelf(object->module, &(Dwarf_Addr){0});
        read_symbols(object);
    }
    return object;
}

uint64_t cli_address_of(Elf *elf, uint64_t offset) {
    GElf_Phdr segment;
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
            return offset - segment.p_offset + segment.p_vaddr;
    return 0;
}

/* Assembly code may have symbols without a size, and so may what a jump leads to. */
const char *cli_symbol_at(const struct cli_object *object, uint64_t address) {
    const struct cli_range *range = cli_range_at(&object->symbols, address);
    if (!range)
        range = cli_range_at(&object->symbols, cli_function_start(object, address));
    return range ? range->subject : NULL;
}

bool cli_is_in_stub(const struct cli_object *object, uint64_t address) {
    GElf_Shdr head = {0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));)
        if (!strncmp(section_name(object->elf, section, &head), ".plt", strlen(".plt")) &&
            address - head.sh_addr < head.sh_size)
            return true;
    return false;
}

static bool has_debug_info(Elf *elf) {
    GElf_Shdr head = {0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (strstr(section_name(elf, section, &head), "debug_info") && head.sh_type != SHT_NOBITS)
            return true;
    return false;
}

/* libelf knows zstd only from 0.189 on, so this puts the plain bytes where libdw will look. */
static void expand_zstd(Elf_Scn *section, GElf_Shdr *head) {
    GElf_Chdr packing;
    Elf_Data *data = elf_getdata(section, NULL);
    if (!data || !gelf_getchdr(section, &packing) || packing.ch_type != COMPRESSED_WITH_ZSTD ||
        data->d_size < sizeof packing)
        return;
    char *plain = malloc(packing.ch_size);
    if (!plain || ZSTD_decompress(plain, packing.ch_size, (char *)data->d_buf + sizeof packing,
                                  data->d_size - sizeof packing) != packing.ch_size) {
        free(plain);
        return;
    }
    data->d_buf = plain;
    data->d_size = packing.ch_size;
    head->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
}

/* libdw expands every debug section at once, so it is not shown those about variables and macros.
 */
static void prepare_sections(Elf *elf) {
    GElf_Shdr head = {0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name = section_name(elf, section, &head);
        if (strncmp(name, ".debug_", strlen(".debug_")) != 0 || !(head.sh_flags & SHF_COMPRESSED))
            continue;
        if (strstr(name, "_loc") || strstr(name, "_mac") || strstr(name, "pub"))
            head.sh_type = SHT_NOBITS;
        else
            expand_zstd(section, &head);
        gelf_update_shdr(section, &head);
    }
}

/* libdw does not find the file twice for one module, and may have done so for its symbols. */
static int open_separate_file(const struct cli_object *object) {
    GElf_Word checksum = 0;
    const char *link = dwelf_elf_gnu_debuglink(object->elf, &checksum);
    Dwfl_Module *module = open_module(object->path, -1);
    char *found = NULL;
    int fd = module ? dwfl_standard_find_debuginfo(module, NULL, object->path, 0, object->path,
                                                   link, checksum, &found)
                    : -1;
    free(found);
    return fd;
}

Dwarf *cli_open_debug_info(const struct cli_object *object) {
    if (!object->elf || *object->path != '/')
        return NULL;
    int fd = has_debug_info(object->elf) ? open(object->path, O_RDONLY | O_CLOEXEC)
                                         : open_separate_file(object);
    /* The file stays open, since libdw finds the files that it refers to through its descriptor. */
    Elf *elf = fd >= 0 ? elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL) : NULL;
    if (!elf)
        return NULL;
    prepare_sections(elf);
    return dwarf_begin_elf(elf, DWARF_C_READ, NULL);
}
