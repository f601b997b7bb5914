#include <gmock/gmock.h>

#include "serve/guest/leash.h"
#include "serve/guest/qemu.h"
#include "serve/guest/start_script.h"
#include "serve/process.h"

namespace flitlab::serve {
namespace {

std::string qemu_of(const std::string& version) {
  return Qemu::identify("qemu", "QEMU emulator version " + version + " (Debian)\n").value().describe();
}

TEST(QemuChoice, FollowsTheVersion) {
  EXPECT_EQ(qemu_of("7.2.22"), "QEMU 7.2 through x-pci-proxy-dev");
  EXPECT_EQ(qemu_of("10.1.0"), "QEMU 10.1 through vfio-user-pci");
  EXPECT_THAT(Qemu::identify("ls", "ls (GNU coreutils) 9.1").error().cause,
              ::testing::StartsWith("is not QEMU"));
}

TEST(ShellWord, AnyTextComesThroughAShellAsItIs) {
  for (const std::string text : {"", "plain", "it's", "$(false) `false` \\ \" * ~", "two\nlines", "\xFF"})
    EXPECT_EQ(Process::output_of({"sh", "-c", "printf '<%s>' " + shell_word(text)}).value(),
              '<' + text + '>');
}

struct Sleeper {
  void wake() { ++woken; }

  sim::Scheduler scheduler;
  sim::Timer timer{scheduler, this, sim::calls<&Sleeper::wake>};
  int woken = 0;
};

TEST(Leash, AShortTimerFiresAtOnceAndALongOneByTheWallClock) {
  using namespace std::chrono_literals;
  Sleeper sleeper;
  Leash leash;
  const WallTime start;
  sleeper.timer.set(Instant{100ms});
  EXPECT_FALSE(leash.run(sleeper.scheduler, start));
  EXPECT_EQ(sleeper.woken, 1);

  sleeper.timer.set(Instant{1100ms});
  leash.run(sleeper.scheduler, start);
  EXPECT_EQ(leash.next(), start + 30s);
  leash.run(sleeper.scheduler, start + 30s - 1ns);
  EXPECT_EQ(sleeper.woken, 1);
  leash.run(sleeper.scheduler, start + 30s);
  EXPECT_EQ(sleeper.woken, 2);
  EXPECT_FALSE(leash.next());
}

}  // namespace
}  // namespace flitlab::serve
