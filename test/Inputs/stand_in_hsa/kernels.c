/* Loads code objects, and runs a dispatch on the cpu device. */
#include "runtime/compile.h"
#include "stand_in.h"
#include "support/file.h"

#include <elf.h>
#include <hsa/hsa_ven_amd_loader.h>
#include <pthread.h>

enum { MOST_ARGUMENTS = 512 };

typedef struct Code {
  const char *bytes;
  size_t length;
} Code;

/* An executable holds one code object. */
typedef struct Loaded {
  Code code;
  Kernel *on_cpu; /* NULL for the runtime's own kernels. */
  int argument_count;
} Loaded;

/* A kernel's address is that of its descriptor, so the rest can follow a copy of that. */
typedef struct Symbol {
  struct {
    uint32_t group_bytes, private_bytes, argument_bytes, others[13];
  } descriptor;
  const char *name;
  const Loaded *loaded;
} Symbol;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Over the arena and the cpu device. */
static Arena arena;
static DiagPrinter printer;
static Device *cpu;

static void *allocate(size_t bytes) {
  pthread_mutex_lock(&lock);
  void *block = arena_alloc(&arena, bytes);
  pthread_mutex_unlock(&lock);
  return block;
}

static hsa_status_t host_address(const void *on_device, const void **on_host) {
  return *on_host = on_device, OK;
}

hsa_status_t hsa_system_get_major_extension_table(uint16_t extension, uint16_t version,
                                                  size_t bytes, void *value) {
  return extension == HSA_EXTENSION_AMD_LOADER ? ANSWER(hsa_ven_amd_loader_1_00_pfn_t, host_address)
                                               : HSA_STATUS_ERROR;
}

hsa_status_t hsa_code_object_reader_create_from_memory(const void *bytes, size_t length,
                                                       hsa_code_object_reader_t *reader) {
  Code *code = allocate(sizeof *code);
  *code = (Code){memcpy(allocate(length), bytes, length), length};
  return reader->handle = (uintptr_t)code, OK;
}

hsa_status_t hsa_executable_create_alt(hsa_profile_t profile,
                                       hsa_default_float_rounding_mode_t rounding,
                                       const char *options, hsa_executable_t *executable) {
  return executable->handle = (uintptr_t)allocate(sizeof(Loaded)), OK;
}

hsa_status_t hsa_executable_freeze(hsa_executable_t executable, const char *options) { return OK; }
hsa_status_t hsa_executable_destroy(hsa_executable_t executable) { return OK; }
hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t reader) { return OK; }

/* The descriptor whose symbol is `*name`. If that is NULL, it is set to the first descriptor's. */
static const void *find_descriptor(Code code, const char **name) {
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)code.bytes;
  const Elf64_Shdr *sections = (const Elf64_Shdr *)(code.bytes + header->e_shoff);
  for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++)
    for (size_t at = 0; table->sh_type == SHT_DYNSYM && at < table->sh_size;
         at += table->sh_entsize) {
      const Elf64_Sym *symbol = (const Elf64_Sym *)(code.bytes + table->sh_offset + at);
      const char *found = code.bytes + sections[table->sh_link].sh_offset + symbol->st_name;
      if (*name ? !string_is(found, *name) : !strstr(found, ".kd"))
        continue;
      const Elf64_Shdr *home = &sections[symbol->st_shndx];
      *name = found;
      return code.bytes + home->sh_offset + (symbol->st_value - home->sh_addr);
    }
  return NULL;
}

static int occurrences(Code code, const char *word) {
  int count = 0;
  const char *end = code.bytes + code.length;
  for (const char *at = code.bytes; (at = memmem(at, (size_t)(end - at), word, strlen(word))); at++)
    count++;
  return count;
}

static void build_for_cpu(Loaded *loaded, const char *architecture, const char *symbol) {
  const char *why;
  printer = diag_printer("stand-in");
  if (!cpu && !(cpu = cpu_open(&printer.diag, &arena, 0, &why)))
    DIE("%s", why);
  KernelImage image = {
      string_copy(&arena, symbol, strcspn(symbol, ".")), {&arena}, {&arena}, {&arena}};
  if (!file_read(&printer.diag, source_path(&arena, loaded->code.bytes, loaded->code.length),
                 &image.source) ||
      !compile_kernels(&printer.diag, &arena, (CompileOptions){HOST_CXX, architecture}, &image,
                       1) ||
      !cpu->ops->load(cpu, &image, &loaded->on_cpu))
    DIE("cannot build %s for the host", image.name);
  /* The code object's metadata gives each argument one of these kinds, unless it is hidden. */
  loaded->argument_count =
      occurrences(loaded->code, "global_buffer") + occurrences(loaded->code, "by_value");
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t executable, hsa_agent_t agent,
                                                   hsa_code_object_reader_t reader,
                                                   const char *options,
                                                   hsa_loaded_code_object_t *object) {
  Loaded *loaded = object_of(executable.handle);
  loaded->code = *(Code *)object_of(reader.handle);
  const char *first = NULL;
  if (!find_descriptor(loaded->code, &first) || starts_with(first, "__amd_rocclr_"))
    return OK;
  if (fault_is("load"))
    return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
  pthread_mutex_lock(&lock);
  build_for_cpu(loaded, agent_architecture(agent), first);
  pthread_mutex_unlock(&lock);
  return OK;
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t executable, const char *name,
                                               const hsa_agent_t *agent,
                                               hsa_executable_symbol_t *found) {
  const Loaded *loaded = object_of(executable.handle);
  const void *descriptor = find_descriptor(loaded->code, &name);
  if (!descriptor)
    return HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
  size_t length = strcspn(name, ".");
  Symbol *symbol = allocate(sizeof *symbol);
  *symbol = (Symbol){.name = memcpy(allocate(length + 1), name, length), .loaded = loaded};
  memcpy(&symbol->descriptor, descriptor, sizeof symbol->descriptor);
  return found->handle = (uintptr_t)symbol, OK;
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t symbol,
                                            hsa_executable_symbol_info_t attribute, void *value) {
  if (attribute == HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT)
    return ANSWER(uint64_t, symbol.handle);
  return attribute == HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK
             ? ANSWER(bool, false)
             : HSA_STATUS_ERROR_INVALID_ARGUMENT;
}

/* HIP makes small copies with a kernel, whose arguments start with the source, the destination and
 * the size. */
static void run_runtime_kernel(const char *name, char *const *words) {
  if (!string_is(name, "__amd_rocclr_copyBuffer"))
    DIE("cannot run %s", name);
  memcpy(words[1], words[0], (size_t)words[2]);
}

bool dispatch(const hsa_kernel_dispatch_packet_t *packet) {
  const Symbol *symbol = object_of(packet->kernel_object);
  const Loaded *loaded = symbol->loaded;
  if (!loaded->on_cpu)
    return run_runtime_kernel(symbol->name, packet->kernarg_address), true;
  if (packet->grid_size_x % packet->workgroup_size_x || packet->grid_size_y != 1 ||
      packet->grid_size_z != 1 || loaded->argument_count > MOST_ARGUMENTS)
    DIE("%s has a grid or arguments that no launch of ours has", symbol->name);
  void *arguments[MOST_ARGUMENTS];
  for (int i = 0; i < loaded->argument_count; i++)
    arguments[i] = (uint64_t *)packet->kernarg_address + i;
  Launch launch = {loaded->on_cpu,
                   packet->grid_size_x / packet->workgroup_size_x,
                   packet->workgroup_size_x,
                   (int)(packet->group_segment_size - symbol->descriptor.group_bytes),
                   loaded->argument_count,
                   arguments,
                   symbol->name};
  if (getenv("STAND_IN_LOG"))
    fprintf(stderr, "dispatch %s: %d blocks of %d, %d bytes of LDS\n", launch.name,
            (int)launch.grid, launch.block, launch.shared_bytes);
  pthread_mutex_lock(&lock);
  bool ok = !fault_is(launch.name) && cpu->ops->run(cpu, &launch, 1);
  pthread_mutex_unlock(&lock);
  return ok;
}
