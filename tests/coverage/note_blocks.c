// Linked into every program of the preset `coverage`. Sets a bit for each basic block that runs, in
// a file in the folder $DWELL_BLOCKS. The file is mapped, so a process that a test kills
// loses nothing, as it would with gcov.
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

extern const char __executable_start[], etext[];

enum { kBytesPerBit = 4 };  // Less than a call takes.
static unsigned char* bits;

// A test may run a copy of a program, so it goes by the size of its code and not by its path.
__attribute__((constructor(101))) static void map_bits(void) {
  const char* folder = getenv("DWELL_BLOCKS");
  if (folder == NULL) return;
  const size_t code = (size_t)(etext - __executable_start);
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%zu", folder, code);
  const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) return;
  fchmod(file, 0666);
  const size_t size = code / kBytesPerBit / CHAR_BIT + 1;
  struct stat status;
  if (fstat(file, &status) == 0 && (status.st_size != 0 || ftruncate(file, (off_t)size) == 0)) {
    void* mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped != MAP_FAILED) bits = mapped;
  }
  close(file);
}

void __sanitizer_cov_trace_pc(void) {
  if (bits == NULL) return;
  const char* caller = __builtin_return_address(0);
  const size_t index = (size_t)(caller - __executable_start) / kBytesPerBit;
  const unsigned char bit = (unsigned char)(1U << index % CHAR_BIT);
  if ((bits[index / CHAR_BIT] & bit) == 0)
    __atomic_fetch_or(&bits[index / CHAR_BIT], bit, __ATOMIC_RELAXED);
}
