#include "fabric/switch_management/managed.h"
#include "wire/cci/mld.h"

namespace flitlab::testing {
namespace {

using Option = cci::Unbind::Option;

/// The data of the records of one type, in hex.
std::vector<std::string> records(Managed& fabric, cci::Severity log, const wire::Uuid& type,
                                 std::size_t bytes) {
  std::vector<std::string> found;
  while (true) {
    const auto read = fabric.ask<cci::EventRecords>(cci::kGetEventRecords, log);
    if (read.records.empty()) return found;
    cci::ClearEventRecords clear{log};
    for (const cci::EventRecord& record : read.records) {
      if (record.type == type) found.push_back(to_hex(std::span{record.data}.first(bytes)));
      clear.handles.push_back(record.handle);
    }
    EXPECT_EQ(fabric.order(cci::kClearEventRecords, clear), Code::kSuccess);
  }
}

std::uint32_t config(unsigned port, unsigned offset, bool write = false) {
  return port | offset / 4 << 8U | 0xFU << 20U | (write ? 1U << 31U : 0);
}

TEST(FmApi, IdentifyAndPortStateTellWhatTrained) {
  Managed fabric;
  const Bytes identity = fabric.call(cci::kIdentifySwitch).payload;
  ASSERT_EQ(identity.size(), 73);
  EXPECT_EQ(to_hex(std::span{identity}.first(5)), "000006022f");
  EXPECT_EQ(to_hex(std::span{identity}.last(5)), "0500030020");

  EXPECT_EQ(to_hex(fabric.call(cci::kGetPortState, cci::GetPortState{{0, 2, 3, 4, 5}}).payload),
            "05000000"
            "00040200000310101f05050400040000"
            "02030200050310101f0505040004000f"
            "03030200040308081f05050400040000"
            "040f0000000000000000000000000000"
            "05030000010310101f05050400040000");
  EXPECT_EQ(to_hex(fabric.call(cci::kGetVcsInfo, cci::GetVcsInfo{1, 1, {0, 1, 2}}).payload),
            "03000000"
            "00010003"
            "0203ff00"
            "01010102"
            "0000ff00"
            "02ff0000");
}

TEST(FmApi, EachBadBindSaysWhy) {
  Managed fabric;
  const auto refusal = [&](cci::Bind request) { return fabric.refusal(cci::kBind, request); };
  EXPECT_THAT(refusal({2, 0, 2, 2}), HasSubstr("no VCS 2"));
  EXPECT_THAT(refusal({0, 3, 2, 2}), HasSubstr("no vPPB 3"));
  EXPECT_THAT(refusal({0, 2, 4}), HasSubstr("no port 4"));
  EXPECT_THAT(refusal({0, 2, 1}), HasSubstr("upstream port of VCS 1"));
  EXPECT_THAT(refusal({0, 0, 2, 2}), HasSubstr("bound to LD 0 of port 2 already"));
  EXPECT_THAT(refusal({0, 2, 2}), HasSubstr("an LD-ID must be given"));
  EXPECT_THAT(refusal({0, 2, 5, 0}), HasSubstr("must be FFFFh"));
  EXPECT_THAT(refusal({0, 2, 2, 1}), HasSubstr("bound to vPPB 0 of VCS 1"));
  EXPECT_THAT(refusal({0, 2, 2, 16}), HasSubstr("no LD 16"));
  EXPECT_THAT(refusal({0, 2, 2, 3}), HasSubstr("the MLD on port 2 has 3"));
  EXPECT_THAT(records(fabric, cci::Severity::kWarning, cci::VcsEvent::kUuid, 6), ElementsAre("0002000000ff"));
  EXPECT_THAT(fabric.refusal(cci::kUnbind, cci::Unbind{0, 2}), HasSubstr("not bound"));
  EXPECT_THAT(fabric.refusal(cci::kUnbind, cci::Unbind{0, 0, Option{3}}), HasSubstr("reserved"));
}

TEST(FmApi, ABindRunsInTheBackgroundAloneAndIsLogged) {
  Managed fabric;
  const cci::Message started = fabric.call(cci::kBind, cci::Bind{1, 1, 2, 2});
  EXPECT_EQ(started.code, Code::kBackgroundStarted);
  EXPECT_TRUE(started.background);
  EXPECT_EQ(fabric.call(cci::kUnbind, cci::Unbind{1, 0}).code, Code::kBusy);
  fabric.settle();
  EXPECT_EQ(fabric.bindings(1), "0302010003020200");
  EXPECT_THAT(records(fabric, cci::Severity::kInformational, cci::VcsEvent::kUuid, 6),
              ::testing::Contains("010100030202"));
}

TEST(FmApi, OnlyAnotherHostFindsADeviceCleared) {
  for (const auto& [device, vppb, bind] :
       {std::tuple{0U, 0, cci::Bind{0, 0, 2, 0}}, {1U, 1, cci::Bind{0, 1, 3}}}) {
    Managed fabric{traffic(2000, {"traffic.b.writes=0"})};
    fabric.settle();
    const device::Store& store = fabric.system().devices[device]->memory().store();
    const std::size_t written = store.lines_written();
    ASSERT_GT(written, 0);
    const cci::Unbind unbind{0, static_cast<std::uint8_t>(vppb)};
    ASSERT_EQ(fabric.order(cci::kUnbind, unbind), Code::kSuccess) << fabric.reason;
    ASSERT_EQ(fabric.order(cci::kBind, bind), Code::kSuccess) << fabric.reason;
    EXPECT_EQ(store.lines_written(), written);
    fabric.settle();
    ASSERT_EQ(fabric.order(cci::kUnbind, unbind), Code::kSuccess) << fabric.reason;
    ASSERT_EQ(fabric.order(cci::kBind, cci::Bind{1, 1, bind.port, bind.ld}), Code::kSuccess) << fabric.reason;
    for (std::uint64_t line = 0; line < 256; ++line)
      EXPECT_EQ(store.read(Dpa{line * kLineBytes}).data, Line{});
  }
}

TEST(FmApi, ADeviceThatIsAwayCannotChangeHostsUntilItIsBack) {
  Managed fabric{Settings{R"(fault.out={ link = "sld", kind = "remove", at = "100ms", lasts = "200ms" })"}};
  ASSERT_EQ(fabric.order(cci::kUnbind, cci::Unbind{0, 1}), Code::kSuccess);
  fabric.pass(std::chrono::milliseconds{200});
  EXPECT_THAT(fabric.refusal(cci::kBind, cci::Bind{1, 1, 3}, Code::kRetryRequired),
              HasSubstr("holds another host's data"));
  fabric.settle();
  EXPECT_EQ(fabric.order(cci::kBind, cci::Bind{1, 1, 3}), Code::kSuccess) << fabric.reason;
}

TEST(FmApi, LinkDisableInAnMldsPpbKeepsItsBindings) {
  Managed fabric;
  const std::string before = fabric.bindings(1);
  for (const std::uint32_t control : {0x10U, 0U}) {
    ASSERT_EQ(fabric.order(cci::kPpbConfig, cci::PpbConfig{config(2, 0x50, true), control}), Code::kSuccess);
    fabric.settle();
    EXPECT_EQ(fabric.sw().ports()[2].is_down(), control != 0);
    EXPECT_EQ(fabric.ask<std::uint32_t>(cci::kPpbConfig, cci::PpbConfig{config(2, 0x50)}) & 0x10U, control);
  }
  EXPECT_EQ(fabric.bindings(1), before);
}

TEST(FmApi, PerstHoldsAnUnboundPortDown) {
  using Action = cci::PortControl::Action;
  Managed fabric;
  const auto state = [&] {
    return fabric.ask<cci::PortStates>(cci::kGetPortState, cci::GetPortState{{5}}).ports.at(0);
  };
  EXPECT_THAT(fabric.refusal(cci::kPortControl, cci::PortControl{3, Action::kAssertPerst}),
              HasSubstr("bound to vPPB 1 of VCS 0"));
  records(fabric, cci::Severity::kInformational, {}, 0);
  ASSERT_EQ(fabric.order(cci::kPortControl, cci::PortControl{5, Action::kAssertPerst}), Code::kSuccess);
  fabric.settle();
  EXPECT_EQ(state().flags, cci::PortState::kPerst | cci::PortState::kPresent);
  EXPECT_EQ(state().width, 0);
  EXPECT_THAT(fabric.refusal(cci::kBind, cci::Bind{0, 2, 5}), HasSubstr("holds port 5 down"));
  EXPECT_EQ(fabric.ask<cci::Health>(cci::kGetHealth).links.back().state, cci::Health::Link::State::kDown);
  ASSERT_EQ(fabric.order(cci::kPortControl, cci::PortControl{5, Action::kDeassertPerst}), Code::kSuccess);
  fabric.settle();
  EXPECT_EQ(state().width, 16);
  EXPECT_THAT(records(fabric, cci::Severity::kInformational, cci::PhysicalSwitchEvent::kUuid, 9),
              ElementsAre("050040010003000000", "050040010003000001"));
}

TEST(FmApi, TheManagerReachesTheRegistersOfWhatNoHostHas) {
  Managed fabric;
  EXPECT_EQ(fabric.ask<std::uint32_t>(cci::kPpbConfig, cci::PpbConfig{config(2, 0)}), 0x0003'F1AB);
  EXPECT_EQ(fabric.ask<std::uint32_t>(cci::kLdConfig, cci::LdConfig{config(2, 8), 2}) >> 8U, 0x050210);
  EXPECT_THAT(fabric.refusal(cci::kLdConfig, cci::LdConfig{config(2, 0), 1}), HasSubstr("is bound"));
  EXPECT_THAT(fabric.refusal(cci::kLdConfig, cci::LdConfig{config(2, 0), 7}), HasSubstr("no LD 7"));
  EXPECT_THAT(fabric.refusal(cci::kLdConfig, cci::LdConfig{config(2, 0x1000), 2}),
              HasSubstr("past configuration space"));

  constexpr std::uint32_t kBar = 0x4000'0000;
  constexpr std::uint32_t kRasMask = kBar + 0x1104;
  const cci::LdMemory read{0x0FF0'0002, 2, 8, kRasMask};
  EXPECT_THAT(fabric.refusal(cci::kLdMemory, read), HasSubstr("completion status 1"));
  ASSERT_EQ(fabric.order(cci::kLdConfig, cci::LdConfig{config(2, 0x10, true), 2, kBar}), Code::kSuccess);
  ASSERT_EQ(fabric.order(cci::kLdConfig, cci::LdConfig{config(2, 4, true), 2, 2}), Code::kSuccess);
  EXPECT_EQ(to_hex(fabric.call(cci::kLdMemory, cci::LdMemory{0x8F10'0002, 2, 8, kRasMask, Bytes(8)}).payload),
            "08000000");
  EXPECT_EQ(to_hex(fabric.call(cci::kLdMemory, read).payload),
            "08000000"
            "00cf0100"
            "00000000");
  EXPECT_THAT(fabric.finish().violations, IsEmpty());
}

TEST(FmApi, ATunnelLeadsToAnMldAlone) {
  Managed fabric;
  const Bytes request = encode(cci::Message{.tag = 9, .opcode = cci::kGetLdInfo.opcode});
  const cci::Message inner =
      cci::decode_message(
          fabric.ask<cci::Tunnelled>(cci::kTunnel, cci::Tunnel{.id = 2, .request = request}).response)
          .value();
  EXPECT_EQ(inner.tag, 9);
  EXPECT_EQ(wire::unpack<cci::LdInfo>(inner.payload).value().lds, 3);
  EXPECT_THAT(fabric.refusal(cci::kTunnel, cci::Tunnel{.id = 3, .request = request}),
              HasSubstr("has no MLD"));
  EXPECT_THAT(fabric.refusal(cci::kTunnel, cci::Tunnel{2, cci::Tunnel::Target::kLdPool, request}),
              HasSubstr("LD Pool"));
  EXPECT_THAT(
      fabric.refusal(cci::kTunnel, cci::Tunnel{.id = 2, .request = encode(cci::Message{.opcode = 0x0106})}),
      HasSubstr("never answer"));
  EXPECT_THAT(fabric.refusal(cci::kTunnel, cci::Tunnel{.id = 2, .request = Bytes(3)}),
              HasSubstr("no CCI request"));
}

TEST(FmApi, AGeneratedErrorReachesOneHost) {
  Managed fabric;
  EXPECT_THAT(fabric.refusal(cci::kGenerateAer, cci::GenerateAer{1, 1, 0x8000'0001}),
              HasSubstr("no uncorrectable error in bit 1"));
  ASSERT_EQ(fabric.order(cci::kGenerateAer, cci::GenerateAer{1, 1, 0x8000'000F, {0x1234'5678}}),
            Code::kSuccess);
  EXPECT_EQ(fabric.sw().vcs(1).io().router().bridge(1).config().read(0x11C), 0x1234'5678);
  fabric.settle();
  const auto heard = [&](std::size_t host) {
    return std::ranges::count_if(
        fabric.system().hosts[host]->report().figures, [](const sim::Report::Figure& figure) {
          return figure.notable && figure.path.find("completer_abort") != std::string::npos;
        });
  };
  EXPECT_EQ(heard(0), 0);
  EXPECT_EQ(heard(1), 1);
}

TEST(FmApi, AHostSetsItsSecretOnceAndTheManagerReadsIt) {
  Managed fabric;
  const wire::Uuid secret{1, 2, 3};
  std::vector<Code> codes;
  for (int time = 0; time < 2; ++time) {
    fabric.sw().endpoint().component().cci().submit(
        {.opcode = cci::kSetSecret.opcode, .payload = wire::pack(secret)},
        {.interface = cci::over::kMailbox, .port = 1},
        [&](const cci::Message& response) { codes.push_back(response.code); });
  }
  EXPECT_EQ(fabric.order(cci::kSetSecret, secret), Code::kUnsupportedMailboxOrCci);
  EXPECT_THAT(codes, ElementsAre(Code::kSuccess, Code::kInvalidInput));
  EXPECT_EQ(fabric.ask<std::uint8_t>(cci::kGetVcsSecretState, std::uint8_t{0}), 0);
  EXPECT_EQ(fabric.ask<std::uint8_t>(cci::kGetVcsSecretState, std::uint8_t{1}), 1);
  EXPECT_EQ(fabric.ask<wire::Uuid>(cci::kGetSecret, std::uint8_t{1}), secret);
}

TEST(FmApi, TheManagersMailboxTakesItAndAHostsDoesNot) {
  Managed fabric{Settings{"switch.sw.mailbox=true", "switch.sw.manager_port=1"}};
  const regs::Function& function = *fabric.sw().vcs(1).io().router().mailbox();
  EXPECT_EQ(function.config().read(8) >> 8U, 0x0C0B00);
  ASSERT_FALSE(function.registers().empty());
  unsigned mailbox = 0;
  for (unsigned header = 0x10; mailbox == 0 && header <= 0x30; header += 0x10) {
    if ((function.read_bar(header) & 0xFFFFU) == 2) mailbox = function.read_bar(header + 4);
  }
  for (const std::size_t host : {0U, 1U}) {
    const std::uint64_t base = fabric.sw().vcs(host).io().router().mailbox()->registers().first + mailbox;
    for (const auto& [offset, value] :
         {std::pair{0x08U, 0x0006'5201U}, {0x20, 0x0002'0101}, {0x24, 2}, {0x04, 1}})
      fabric.system().hosts[host]->ports()[0].send(wire::memory_write({}, base + offset, std::array{value}));
    fabric.settle();
  }
  EXPECT_EQ(fabric.sw().vcs(0).io().router().mailbox()->read_bar(mailbox + 0x14),
            raw(Code::kUnsupportedMailboxOrCci));
  EXPECT_EQ(function.read_bar(mailbox + 0x14), raw(Code::kBackgroundStarted));
  EXPECT_EQ(function.read_bar(mailbox + 0x18), 0x0064'5201);
  EXPECT_EQ(fabric.bindings(1), "0302010003020200");
}

/// One that is likely to be taken, and to race with others.
cci::Message hasty_order(Random& random) {
  const auto below = [&](std::uint64_t bound) { return static_cast<std::uint8_t>(random.below(bound)); };
  const auto order = [](const cci::Command& command, const auto& input) {
    return cci::Message{.opcode = command.opcode, .payload = wire::pack(input)};
  };
  const cci::MrdBatch batch{
      1,
      {{.base = 0x1000ULL * below(4), .exponent = static_cast<std::uint16_t>(12 + below(2)), .target = 3}}};
  switch (below(14)) {
    case 0: return order(cci::kBind, cci::Bind{below(2), below(3), 3});
    case 1:
    case 2: return order(cci::kBind, cci::Bind{below(2), below(3), 2, below(3)});
    case 3:
    case 4:
      return order(cci::kUnbind,
                   cci::Unbind{below(2), below(3), Option{static_cast<std::uint8_t>(1 + below(2))}});
    case 5: return order(cci::kPrepareForReset, wire::NoPayload{});
    case 6:
    case 7: return order(cci::kResume, wire::NoPayload{});
    case 8: return order(cci::kReset, cci::Reset{cci::Reset::Scope{below(2)}});
    case 9: return order(cci::kSetMrd, batch);
    case 10: return order(cci::kStageMrd, batch);
    case 11: return order(cci::kCommitGroup, cci::Group{1});
    case 12: return order(cci::kPortControl, cci::PortControl{2, cci::PortControl::Action{below(3)}});
    default: return order(cci::kLdConfig, cci::LdConfig{config(2, 0), 2});
  }
}

TEST(FmApi, OrdersThatOverlapAreEachAnsweredOnceAndLeakNoData) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    Random random{seed};
    Managed fabric{traffic(1000, {fmt::format("switch.sw.management_latency={}ns", random.below(2000)),
                                  fmt::format("switch.sw.tlb_invalidation={}ns", random.below(3000)),
                                  fmt::format("device.mld.sanitize_time={}us", 1 + random.below(1000))})};
    mgmt::Cci& served = fabric.sw().endpoint().component().cci();
    std::vector<int> answers(120);
    for (int& count : answers) {
      served.submit(hasty_order(random), {}, [&count](const cci::Message& /*response*/) { ++count; });
      fabric.pass(
          std::chrono::nanoseconds{random.below(8) == 0 ? random.below(100'000'000) : random.below(5000)});
    }
    fabric.settle();
    EXPECT_THAT(answers, ::testing::Each(1)) << seed;
    EXPECT_TRUE(served.idle()) << seed;
    EXPECT_EQ(fabric.system().stats[1].data_errors, 0) << seed;
  }
}

TEST(FmApi, NoInputStopsTheSwitch) {
  Managed fabric{traffic(2000)};
  Random random{7};
  std::uint64_t accepted = 0;
  for (int round = 0; round < 1500; ++round) {
    const cci::Command& command = cci::commands()[random.below(cci::commands().size())];
    Bytes payload(random.below(48));
    for (std::uint8_t& byte : payload)
      byte =
          static_cast<std::uint8_t>(random.below(8) == 0 ? random.next() : random.below(2) * random.below(4));
    if (fabric.call(command, payload).code <= Code::kBackgroundStarted) ++accepted;
  }
  fabric.settle();
  EXPECT_GT(accepted, 200);
  EXPECT_EQ(fabric.order(cci::kIdentify), Code::kSuccess);
}

}  // namespace
}  // namespace flitlab::testing
