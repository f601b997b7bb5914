#pragma once

#include <vector>

#include "base/assert.h"
#include "base/memory.h"
#include "wire/flit68.h"

namespace flitlab::cachemem {

/// The link layer retry buffer, LLRB (CXL 2.0 §4.2.8.1). A flit's sequence number is its index.
class RetryBuffer {
 public:
  struct alignas(16) Entry {
    wire::Flit68 flit;
    bool all_data = false;
  };

  explicit RetryBuffer(unsigned size) : entries_(size), size_{size} {}

  [[nodiscard]] unsigned size() const { return size_; }
  [[nodiscard]] unsigned wr_ptr() const { return wr_ptr_; }
  [[nodiscard]] unsigned consumed() const { return consumed_; }
  [[nodiscard]] unsigned num_free_buf() const { return size_ - consumed_; }

  void prefetch() const { flitlab::prefetch(&entries_[wr_ptr_]); }
  void log(const wire::Flit68& flit, bool all_data) {
    ensure(num_free_buf() > 1 && !replaying(), "the retry buffer is never full, and replays before it logs");
    Entry& entry = entries_[wr_ptr_];
    entry.flit = flit;
    entry.all_data = all_data;
    rd_ptr_ = wr_ptr_ = after(wr_ptr_);
    ++consumed_;
  }

  /// False if fewer flits are outstanding.
  bool acknowledge(unsigned flits) {
    if (flits > consumed_) return false;
    consumed_ -= flits;
    return true;
  }

  /// Whether a replay could start at `eseq`.
  [[nodiscard]] bool holds(unsigned eseq) const {
    return eseq < size_ && (wr_ptr_ + size_ - eseq) % size_ <= consumed_;
  }
  void rewind(unsigned eseq) { rd_ptr_ = eseq; }

  [[nodiscard]] bool replaying() const { return rd_ptr_ != wr_ptr_; }
  [[nodiscard]] bool replaying_all_data() const { return replaying() && entries_[rd_ptr_].all_data; }
  const wire::Flit68& replay() {
    const Entry& entry = entries_[rd_ptr_];
    rd_ptr_ = after(rd_ptr_);
    return entry.flit;
  }

 private:
  [[nodiscard]] unsigned after(unsigned index) const { return index + 1 == size_ ? 0 : index + 1; }

  std::vector<Entry> entries_;
  unsigned size_;
  unsigned wr_ptr_ = 0;
  unsigned rd_ptr_ = 0;
  unsigned consumed_ = 0;
};

}  // namespace flitlab::cachemem
