#include "read/ctf/wire.h"

#include <unistd.h>

#include <utility>

#include "base/fd.h"

namespace dwell::ctf {

void WireWriter::problem(std::string_view what, std::string_view place, std::string_view remedy) {
  begin(Tag::problem);
  text(what).text(place).text(remedy).end();
}

void WireWriter::flush() {
  if (!write_all(fd_, {buffer_.data(), std::exchange(size_, 0)})) _exit(1);
}

}  // namespace dwell::ctf
