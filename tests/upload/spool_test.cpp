#include "upload/spool.h"

#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/scratch.h"
#include "upload/codec.h"

namespace dwell::upload {
namespace {

// While it lives, root is bound by the modes of files as any user is.
class WithoutRoot {
 public:
  WithoutRoot() : was_root_(geteuid() == 0 && seteuid(65534) == 0) {}
  ~WithoutRoot() { EXPECT_TRUE(!was_root_ || seteuid(0) == 0); }

 private:
  bool was_root_;
};

// As when a disk has had errors, and is mounted again read-only.
TEST(Spool, GoesOnToLaterUploadsIfItCannotRemoveASentOne) {
  const WithoutRoot as_user;
  if (geteuid() == 0) GTEST_SKIP() << "there is no other user than root";
  if (const char* folder = std::getenv("TMPDIR"); folder != nullptr && access(folder, W_OK) != 0)
    GTEST_SKIP() << "only root may write to TMPDIR";
  const test::ScratchDir folder;
  Spool spool(folder.path(), 1'000'000);
  spool.add({.start = 1}, {});
  ASSERT_EQ(chmod(folder.path().c_str(), S_IRUSR | S_IXUSR), 0);
  spool.add({.start = 2}, {});

  std::vector<Nanos> sent;
  for (auto entry = spool.oldest(); entry && sent.size() < 5; entry = spool.oldest()) {
    sent.push_back(decode(entry->body).upload.start);
    spool.remove(*entry);
  }
  EXPECT_EQ(sent, (std::vector<Nanos>{1, 2}));
  EXPECT_EQ(spool.figures().uploads, 0U);
  chmod(folder.path().c_str(), S_IRWXU);
}

}  // namespace
}  // namespace dwell::upload
