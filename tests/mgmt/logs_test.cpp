#include <gmock/gmock.h>

#include "mgmt/bench.h"

namespace flitlab::mgmt {
namespace {

class LogCommands : public ComponentBench {
 public:
  Bytes read(const wire::Uuid& id, const Origin& origin = {}) {
    const auto logs = ask<cci::SupportedLogs>(cci::kGetSupportedLogs, wire::NoPayload{}, origin).logs;
    const std::uint32_t size = std::ranges::find(logs, id, &cci::SupportedLog::id)->size;
    return call(cci::kGetLog, wire::pack(cci::GetLog{id, 0, size}), origin).payload;
  }
  std::string text(const wire::Uuid& id) {
    const Bytes log = read(id);
    return {log.begin(), log.end()};
  }
  /// Opcodes, and their effects.
  std::map<unsigned, unsigned> effects(const Origin& origin) {
    const Bytes log = read(cci::kCommandEffectsLog, origin);
    std::map<unsigned, unsigned> entries;
    for (std::span left{log}; !left.empty(); left = left.subspan(4))
      entries[load<std::uint16_t>(left)] = load<std::uint16_t>(left.subspan(2));
    return entries;
  }
};

TEST_F(LogCommands, TheEffectsLogListsJustWhatEachInterfaceServes) {
  for (const Origin& origin : {Origin{}, mailbox()}) {
    const std::map<unsigned, unsigned> listed = effects(origin);
    for (const cci::Command& command : cci::commands()) {
      const Code code = call(command, {}, origin).code;
      EXPECT_EQ(listed.contains(command.opcode),
                code != Code::kUnsupported && code != Code::kUnsupportedMailboxOrCci)
          << command.name;
    }
    EXPECT_EQ(listed.at(0x0101), 0x10U);
    EXPECT_EQ(listed.at(0x0202), 0x603U);
  }
}

TEST_F(LogCommands, TheDebugLogHasTheLatestRefusals) {
  for (int i = 0; i < 100; ++i) call({.opcode = 0x4500});
  call(cci::kSetResponseLimit, {3});
  EXPECT_THAT(text(cci::kVendorDebugLog), ::testing::AllOf(::testing::StartsWith("opcode 4500h: Unsupported"),
                                                           ::testing::EndsWith("not 2^3\n")));
  EXPECT_EQ(code_of(cci::kClearLog, cci::kVendorDebugLog), Code::kSuccess);
  EXPECT_EQ(text(cci::kVendorDebugLog), "");
}

TEST_F(LogCommands, TheStateDumpIsReadInSequence) {
  const cci::GetLog later{cci::kStateDumpLog, 4, 4};
  EXPECT_EQ(code_of(cci::kGetLog, later), Code::kInvalidInput);
  EXPECT_EQ(read(cci::kStateDumpLog), Bytes(0x40));
  EXPECT_EQ(code_of(cci::kPopulateLog, cci::kStateDumpLog), Code::kSuccess);
  EXPECT_EQ(code_of(cci::kGetLog, later), Code::kInterrupted);
  EXPECT_THAT(text(cci::kStateDumpLog), ::testing::HasSubstr("commands: 4\nrefusals: 1\n"));
  EXPECT_EQ(code_of(cci::kGetLog, later), Code::kSuccess);
}

TEST_F(LogCommands, EachAllowsOnlyWhatItsCapabilitiesSay) {
  EXPECT_EQ(ask<std::uint32_t>(cci::kGetLogCapabilities, cci::kStateDumpLog), 3U);
  EXPECT_EQ(code_of(cci::kClearLog, cci::kCommandEffectsLog), Code::kInvalidInput);
  EXPECT_EQ(code_of(cci::kPopulateLog, cci::kVendorDebugLog), Code::kInvalidInput);
  EXPECT_EQ(code_of(cci::kClearLog, wire::Uuid{}), Code::kInvalidLog);
  EXPECT_EQ(code_of(cci::kGetLog, cci::GetLog{}), Code::kInvalidLog);
  EXPECT_EQ(code_of(cci::kGetLog, cci::GetLog{cci::kCommandEffectsLog, 0xFFFFFFFF, 2}), Code::kInvalidInput);
}

TEST_F(LogCommands, ASubListStartsWhereItIsAsked) {
  EXPECT_EQ(call(cci::kGetLogSubList, {1, 1}).payload,
            from_hex("01 00 0300 01 000000 5e1819d911a9400c811fd60719403d86 00000000"));
}

}  // namespace
}  // namespace flitlab::mgmt
