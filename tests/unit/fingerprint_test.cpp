#include <chrono>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "engine/run/file_digests.h"
#include "engine/run/setup.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

namespace fs = std::filesystem;

void change_last_byte_unseen(const Path& path) {
  const auto modified = fs::last_write_time(path);
  std::fstream(path, std::ios::in | std::ios::out).seekp(-1, std::ios::end).put('\5');
  fs::last_write_time(path, modified);
}

TEST(Fingerprint, ChangesWithAnyPixelLabelOrSettingButNotWithThePlace) {
  const Scratch scratch;
  const std::string count("\0\0\0\x14", 4);
  const auto write = [&](const std::string& folder) {
    scratch.write(folder + "/labels-idx1", std::string("\0\0\x08\x01", 4) + count + std::string(20, '\0'));
    return scratch.write(folder + "/images-idx3", std::string("\0\0\x08\x03", 4) + count +
                                                      std::string("\0\0\0\x1c\0\0\0\x1c", 8) +
                                                      std::string(std::size_t{20} * 784, 'a'));
  };
  const auto fingerprint = [](const std::string& data, const ModelSource& model = {.name = kDemoModel}) {
    return abft::Setup{.model = model, .data = data}.open({}).fingerprint();
  };
  const std::string data = write("here");
  const std::string original = fingerprint(data);
  EXPECT_EQ(fingerprint(write("there")), original);
  EXPECT_NE(fingerprint(data, {.name = "demo:vit"}), original);
  EXPECT_NE(fingerprint(data, {.name = kDemoModel, .mean = "0.2861"}), original);
  EXPECT_NE(fingerprint(data, {.name = kDemoModel, .crop = "0.9"}), original);
  change_last_byte_unseen(data);
  EXPECT_NE(fingerprint(data), original);
  change_last_byte_unseen(scratch.path("there/labels-idx1"));
  EXPECT_NE(fingerprint(scratch.path("there")), original);
}

TEST(FileDigests, AnotherRunReadsOnlyWhatIsUnreadOrChanged) {
  const Scratch scratch;
  const std::string usual_cache = cache_home();
  setenv("XDG_CACHE_HOME", scratch.path("cache").c_str(), 1);
  std::vector<Path> files(700);
  for (int number = 0; Path& file : files)
    std::ofstream(file = scratch.path(std::to_string(number++))) << "some bytes";
  std::this_thread::sleep_for(std::chrono::seconds(3));  // Newer files are never remembered.

  std::uint64_t unread = 0;
  const auto digest = [&](bool stop_early = false) {
    std::stop_source stop;
    unread = 0;
    return FileDigests(scratch.path("data"), 1)
        .of(files, {stop.get_token(), [&](std::string_view, std::uint64_t, std::uint64_t total) {
                      unread = total;
                      if (stop_early) stop.request_stop();
                    }});
  };
  EXPECT_THROW(digest(true), Stopped);
  EXPECT_EQ(unread, 700);
  const std::string original = digest();
  EXPECT_THAT(unread, testing::AllOf(testing::Gt(0), testing::Lt(700)));
  EXPECT_EQ(digest(), original);
  EXPECT_EQ(unread, 0);

  change_last_byte_unseen(fs::directory_iterator(scratch.path("cache/abft-explorer/digests"))->path());
  EXPECT_EQ(digest(), original);
  EXPECT_EQ(unread, 700);
  change_last_byte_unseen(files[637]);
  EXPECT_NE(digest(), original);
  EXPECT_EQ(unread, 0);
  setenv("XDG_CACHE_HOME", usual_cache.c_str(), 1);
}

}  // namespace
}  // namespace abft::test
