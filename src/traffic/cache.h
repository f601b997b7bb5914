#pragma once

#include <cstdint>
#include <optional>

namespace flitlab::traffic {

/// The D2H request that a load makes when it misses.
enum class ReadAs : std::uint8_t { kRdShared, kRdAny, kRdOwn, kRdCurr, kMixed };
/// Likewise for a store. A push is a host's `tagged_writeback`.
enum class WriteAs : std::uint8_t { kRdOwn, kItoMWr, kMemWr, kWrInv, kWoWrInvF, kMixed, kPush };

/// What a source of CXL.cache traffic has beyond Config.
struct CacheConfig {
  ReadAs read_as = ReadAs::kRdShared;
  WriteAs write_as = WriteAs::kRdOwn;
  std::uint64_t offset = 0;  ///< Of the footprint, in the host's memory.
  std::optional<std::uint64_t> flush_every;
  std::optional<std::uint64_t> poison_every;
  // These count pushes from 1.
  std::optional<std::uint64_t> wrong_tag_at;
  std::optional<std::uint64_t> sequence_gap_at;
};

}  // namespace flitlab::traffic
