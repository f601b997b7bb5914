// The image's cache, with a mock apt that has no package. The test that boots Linux builds a real image.

#include "serve/image/image.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <optional>

#include "support/scratch.h"

namespace flitlab::serve {
namespace {

namespace fs = std::filesystem;

struct GuestImageTest : ::testing::Test {
  void SetUp() override {
    fs::permissions(scratch.write("dpkg", "#!/bin/sh\necho amd64\n"), fs::perms::owner_all);
    for (const char* name : {"apt-get", "apt-cache"}) {
      fs::permissions(scratch.write(name, "#!/bin/sh\necho \"$@\" >>\"${0%/*}/asked\"\nexit 100\n"),
                      fs::perms::owner_all);
    }
    set("PATH", scratch.path() + ":/usr/bin:/bin");
    set("XDG_CACHE_HOME", scratch.path("my cache"));
  }
  void TearDown() override {
    for (const auto& [name, value] : before)
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }
  void set(const char* name, const std::string& value) {
    const char* const old = std::getenv(name);
    before.try_emplace(name, old == nullptr ? std::nullopt : std::optional<std::string>{old});
    setenv(name, value.c_str(), 1);
  }
  /// The folder that it would have made.
  static fs::path failed_build() {
    const Expected<GuestImage> image = guest_image();
    EXPECT_FALSE(image);
    return image ? "" : image.error().where;
  }

  testing::Scratch scratch;
  std::map<std::string, std::optional<std::string>> before;
};

TEST_F(GuestImageTest, AFailedBuildTriesFreshListsAndLeavesNothingHalfMade) {
  const fs::path folder = failed_build();
  EXPECT_EQ(folder.parent_path(), scratch.path("my cache/flitlab"));
  EXPECT_THAT(scratch.read("asked"), ::testing::HasSubstr(".partial/lists update"));
  EXPECT_FALSE(exists(folder));
  EXPECT_FALSE(fs::exists(folder.string() + ".partial"));
}

TEST_F(GuestImageTest, OnlyAWholeImageIsTakenFromTheCache) {
  const fs::path folder = failed_build();
  const auto make = [&](const char* name) {
    create_directories(folder);
    std::ofstream{folder / name} << name;
  };
  make("vmlinuz");
  EXPECT_EQ(failed_build(), folder);
  make("vmlinuz");
  make("initramfs");
  fs::remove(scratch.path("asked"));
  EXPECT_EQ(guest_image().value().initramfs, folder / "initramfs");
  EXPECT_FALSE(fs::exists(scratch.path("asked")));
}

TEST_F(GuestImageTest, TheCacheFallsBackOnTheHomeFolder) {
  set("XDG_CACHE_HOME", "relative");
  set("HOME", scratch.path("home"));
  EXPECT_EQ(failed_build().parent_path(), scratch.path("home/.cache/flitlab"));
  set("HOME", scratch.write("file", ""));
  EXPECT_THAT(guest_image().error().cause, ::testing::HasSubstr("cannot hold the guest image"));
  set("HOME", "");
  EXPECT_THAT(guest_image().error().cause, ::testing::HasSubstr("XDG_CACHE_HOME"));
}

}  // namespace
}  // namespace flitlab::serve
