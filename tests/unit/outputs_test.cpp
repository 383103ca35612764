#include "engine/results/outputs.h"

#include "engine/data/numpy.h"
#include "engine/run/setup.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

namespace fs = std::filesystem;

// A black pixel.
constexpr std::string_view kPng{
    "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\x08\0\0\0\0\x3a\x7e\x9b\x55\0\0\0\nIDAT\x78\x9c\x63\x60\0"
    "\0\0\2\0\1"
    "\x48\xaf\xa4\x71\0\0\0\0IEND\xae\x42\x60\x82",
    67};

std::string npy_of(const std::string& shape, const std::string& bytes) {
  std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (" + shape + "), }";
  header.resize(117, ' ');
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header + '\n' + bytes;
}

class OutputsTest : public testing::Test {
 protected:
  Outputs protecting(const std::string& model, const std::string& data) const {
    Outputs outputs;
    outputs.protect(abft::Setup{{model.empty() ? kDemoModel : scratch.path(model)},
                                data.empty() ? kDemoData : scratch.path(data)}
                        .open({}));
    return outputs;
  }

  void expect(const Outputs& outputs, const std::vector<std::string>& refused,
              const std::vector<std::string>& allowed) const {
    for (const std::string& name : refused)
      EXPECT_THAT([&] { Outputs(outputs).claim(scratch.path(name)); }, refuses("is also")) << name;
    for (const std::string& name : allowed)
      EXPECT_NO_THROW(Outputs(outputs).claim(scratch.path(name))) << name;
  }

  void link(const std::string& target, const std::string& name) const {
    fs::create_symlink(target, scratch.path(name));
  }

  const Scratch scratch;
};

TEST_F(OutputsTest, SeeThroughSpellingsAndLinksInEitherOrder) {
  const std::string input = scratch.write("folder/input.json", "{}");
  link("folder", "alias");
  link("alias/input.json", "soft");
  link("folder/new.csv", "dangling");
  fs::create_hard_link(input, scratch.path("hard"));
  Outputs outputs;
  outputs.protect(input);
  outputs.claim(scratch.path("alias/new.csv"), "--csv");
  expect(outputs,
         {"folder/../folder/./input.json", "alias/input.json", "soft", "hard", "folder/new.csv", "dangling"},
         {"folder/other.csv"});
  EXPECT_THAT([&] { outputs.protect(scratch.path("dangling")); }, refuses("--csv"));
  EXPECT_THAT([&] { outputs.claim(scratch.path(std::string(300, 'x'))); }, refuses("too long"));
}

TEST_F(OutputsTest, LeaveAModelsCacheAlone) {
  const std::string snapshot = "models--a--b/snapshots/1/";
  scratch.write(snapshot + "README.md", "A model.");
  scratch.write("models--a--b/refs/main", "1");
  for (const std::string name : {"config.json", "model.safetensors"}) {
    scratch.write("models--a--b/blobs/of-" + name, InputFile(resource_path("demo/cnn/" + name)).whole(8));
    link("../../blobs/of-" + name, snapshot + name);
  }
  scratch.write(snapshot + "logits.npy", to_npy(std::vector<float>(4), {2}));
  scratch.write("notes.txt", "Mine to replace.");
  expect(protecting(snapshot, ""),
         {snapshot + "config.json", snapshot + "model.safetensors", snapshot + "README.md",
          snapshot + "preprocessor_config.json", "models--a--b/refs/main",
          "models--a--b/blobs/of-config.json", "models--a--b/blobs/of-model.safetensors"},
         {snapshot + "new.json", snapshot + "logits.npy", "notes.txt"});
}

TEST_F(OutputsTest, LeaveImagesAloneWhereverTheyLie) {
  for (const char* name : {"data/0/a.png", "elsewhere/b.png", "apart/c.png", "apart/unused.png"})
    scratch.write(name, kPng);
  link("../elsewhere", "data/1");
  expect(protecting("", "data"),
         {"data/0/a.png", "elsewhere/b.png", "data/0/plot.png", "elsewhere/plot.png", "data/labels.csv"},
         {"data/sweep.csv", "data/0/sweep.csv", "data/plot.png", "apart/unused.png"});
  scratch.write("table/labels.csv", "../apart/c.png;3\n");
  for (const char* data : {"table", "table/labels.csv"})
    expect(protecting("", data), {"table/labels.csv", "apart/c.png"},
           {"table/sweep.csv", "table/plot.png", "apart/unused.png"});
}

// The readers decide which names matter, so each name is tried on them.
TEST_F(OutputsTest, RefuseJustTheNamesThatWouldBeReadAsLabels) {
  const std::string pixels(784, 'x');
  const std::string npy = npy_of("1, 28, 28", pixels);
  const std::string idx = std::string("\0\0\x08\x03\0\0\0\1\0\0\0\x1c\0\0\0\x1c", 16) + pixels;
  for (const std::string data : {"x_test.npy", "val_images.npy", "a+b.npy", "t10k-images-idx3-ubyte"}) {
    const bool is_npy = data.ends_with(".npy");
    const std::string path = scratch.write(data, is_npy ? npy : idx);
    const Outputs outputs = protecting("", data);
    for (const std::string name :
         {"labels.npy", "y_test.npy", "Y_test.npy", "y_pred.npy", "val_labels.npy", "x_test_labels.npy",
          "a+b_labels.npy", "logits.npy", "t10k-labels-idx1-ubyte", "t10k-labels-idx1-ubyte.gz",
          "train-labels-idx1-ubyte"}) {
      scratch.write(name, is_npy ? npy_of("1,", "\3") : std::string("\0\0\x08\1\0\0\0\1\3", 9));
      const bool is_read = !open_dataset(path).labels.values.empty();
      SCOPED_TRACE(data);
      const auto check = [&] { is_read ? expect(outputs, {name}, {}) : expect(outputs, {}, {name}); };
      check();
      fs::remove(scratch.path(name));
      check();
    }
    fs::remove(path);
  }
}

}  // namespace
}  // namespace abft::test
