#include "formats/verdict/spool.h"

#include <cerrno>
#include <system_error>

namespace flitlab::formats::verdict {

void Spool::push(const Spooled& item) {
  if (error_ != 0) return;
  if (!file_) file_ = {std::tmpfile(), &std::fclose};
  if (!file_ || std::fwrite(&item.head, sizeof item.head, 1, file_.get()) != 1 ||
      std::fwrite(item.bytes.data(), item.head.size, 1, file_.get()) != 1)
    error_ = errno;
}

Expected<> Spool::rewind() {
  if (error_ == 0 && file_ && std::fseek(file_.get(), 0, SEEK_SET) != 0) error_ = errno;
  if (error_ == 0) return {};
  return fail("a temporary file", "cannot be written: {}", std::generic_category().message(error_));
}

bool Spool::pop(Spooled& item) {
  return file_ && std::fread(&item.head, sizeof item.head, 1, file_.get()) == 1 &&
         std::fread(item.bytes.data(), item.head.size, 1, file_.get()) == 1;
}

}  // namespace flitlab::formats::verdict
