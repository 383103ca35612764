#include <set>

#include "engine/data/dataset.h"
#include "engine/data/label_readings.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

using testing::ElementsAre;
using namespace std::string_literals;

std::vector<std::uint8_t> pixels_of(const Dataset& data, std::int64_t index) {
  return std::get<std::vector<std::uint8_t>>(data.load(index, 3).pixels);
}

// By the first of their readings.
std::vector<int> classes_of(const Labels& labels, int classes) {
  const Reading reading = readings_of(labels, {classes, {}}).possible.front();
  std::vector<int> resolved = labels.values;
  for (int& label : resolved) label = reading.classes[label];
  return resolved;
}

std::vector<std::vector<int>> readings(const std::vector<std::string>& folders, const Classes& classes) {
  std::vector<std::vector<int>> all;
  for (const Reading& reading :
       readings_of(Labels::from_names(folders, Labels::Origin::folders), classes).possible)
    all.push_back(reading.classes);
  return all;
}

// In the order of the table or the folder.
std::vector<int> listed_labels(const Dataset& data, int classes) {
  const std::vector<int> resolved = classes_of(data.labels, classes);
  std::vector<int> listed(resolved.size());
  for (std::size_t index = 0; index < resolved.size(); ++index)
    listed[data.listed_order[index]] = resolved[index];
  return listed;
}

TEST(Cifar, ReadsBothKindsAndRefusesAPart) {
  const Scratch scratch;
  const std::string first(3072, 'a');
  const std::string second(3072, 'b');
  const Dataset ten = open_dataset(scratch.write("ten.bin", "\x09" + first + "\x02" + second));
  const Dataset hundred =
      open_dataset(scratch.write("hundred.bin", "\x01\x63" + first + "\x13\x05" + second));
  EXPECT_THAT(ten.labels.values, ElementsAre(9, 2));
  EXPECT_THAT(hundred.labels.values, ElementsAre(99, 5));
  for (const Dataset& data : {ten, hundred})
    EXPECT_EQ(pixels_of(data, 1), std::vector<std::uint8_t>(3072, 'b'));
  EXPECT_THAT([&] { open_dataset(scratch.write("cut.bin", "\x01" + first.substr(9))); },
              refuses("cut.bin: is cut short"));
}

TEST(Idx, FindsItsLabelsAndKeepsOblongImages) {
  const Scratch scratch;
  const std::string images = "\0\0\x08\x03\0\0\0\x02\0\0\0\x01\0\0\0\x03\1\2\3\4\5\6"s;
  const std::string path = scratch.write("t10k-images-idx3-ubyte", images);
  EXPECT_TRUE(open_dataset(path).labels.values.empty());
  scratch.write("t10k-labels-idx1-ubyte", "\0\0\x08\x01\0\0\0\x02\7\3"s);
  const Dataset data = open_dataset(scratch.path());
  EXPECT_EQ(data.image_size, (ImageSize{1, 1, 3}));
  EXPECT_THAT(data.labels.values, ElementsAre(7, 3));
  EXPECT_THAT(pixels_of(data, 1), ElementsAre(4, 5, 6));
  scratch.write("t10k-labels-idx1-ubyte", "\0\0\x08\x01\0\0\0\x01\7"s);
  EXPECT_THAT([&] { open_dataset(path); }, refuses("label"));
  EXPECT_THAT([&] { open_dataset(scratch.write("cut-idx3", images.substr(0, 20))); }, refuses("cut short"));
}

TEST(Idx, RefusesATruncatedGzip) {
  const std::string whole = InputFile(resource_path("demo/data/test-images-idx3-ubyte.gz")).whole(8);
  EXPECT_THAT([&] { open_dataset(Scratch().write("images.gz", whole.substr(0, whole.size() / 2))); },
              refuses("cut short"));
}

TEST(LabelTable, ReadsAsPeopleSaveIt) {
  const Scratch scratch;
  for (const char* name : {"a.jpg", "sub/b c.jpg"}) scratch.write(name, "");
  for (const std::string& table : {"path,label\na.jpg,3\nsub/b c.jpg,1\n"s, "a.jpg,3\nsub/b c.jpg,1"s,
                                   "\xef\xbb\xbfPath;Label\r\na.jpg;3\r\n;\r\n\r\nsub\\b c.jpg;1\r\n"s,
                                   "My labels\n\nLabel\tFile\n3.0\t\"a.jpg\"\n 1 \t\"sub/b c.jpg\"\n"s,
                                   ",file,notes,label\n0,a.jpg,\"x, y\",3\n1,sub/b c.jpg,,1\n"s}) {
    EXPECT_THAT(listed_labels(open_dataset(scratch.write("table.csv", table)), 10), ElementsAre(3, 1))
        << table;
  }
  const auto open = [&](const char* table) {
    return [&, table] { listed_labels(open_dataset(scratch.write("table.csv", table)), 10); };
  };
  EXPECT_THAT(open("a.jpg,3,4\n"), refuses("column 2 or 3"));
  EXPECT_THAT(open("gone.jpg,1\na.jpg,3\n"), refuses("gone.jpg"));
  EXPECT_THAT(open("a.jpg,3\nsub/b c.jpg,\n"), refuses("line 2"));
  EXPECT_THAT(open("a.jpg,10\n"), refuses("0 to 9"));
}

TEST(ImageFolder, SynsetsKeepTheirImagenetNumbersAndStrayFilesArePassedOver) {
  const Scratch scratch;
  for (const char* name :
       {"n01443537/a.JPEG", "n15075141/b.png", "n15075141/.DS_Store", "n15075141/._b.png", "Thumbs.db"})
    scratch.write(name, "x");
  EXPECT_THAT(listed_labels(open_dataset(scratch.path()), 1000), ElementsAre(1, 999));
}

TEST(ImageFolder, AnyFirstImagesSpreadOverTheClasses) {
  const Scratch scratch;
  for (int image = 0; image < 200; ++image)
    scratch.write(std::to_string(image / 4) + '/' + std::to_string(image) + ".png", "");
  const std::vector<int> labels = classes_of(open_dataset(scratch.path()).labels, 50);
  EXPECT_EQ(std::set(labels.begin(), labels.begin() + 50).size(), 50);
  const auto [lowest, highest] = std::ranges::minmax(std::span(labels).first(8));
  EXPECT_GT(highest - lowest, 30);
}

TEST(ImageFolder, SplitsAreNotClassesButATrainMayBe) {
  for (const auto& splits : {std::pair{"train", "val"},
                             {"seg_train", "seg_test"},
                             {"Validation", "Testing"},
                             {"train2017", "val2017"}}) {
    const Scratch scratch;
    for (const std::string split : {splits.first, splits.second}) scratch.write(split + "/a.png", "");
    EXPECT_THAT([&] { open_dataset(scratch.path()); }, refuses(scratch.path(splits.second)));
  }
  const Scratch scratch;
  for (const char* name : {"bullet_train/a.png", "latest/a.png", "train/a.png", "valley/a.png"})
    scratch.write(name, "");
  EXPECT_THAT(listed_labels(open_dataset(scratch.path()), 4), ElementsAre(0, 1, 2, 3));
}

TEST(ImageFolder, KeepsTheNumberOfAnEmptyClassAndPassesOverNoImage) {
  const Scratch scratch;
  for (const char* name : {"ant/a.png", "bee/notes.txt", "cat/a.png"}) scratch.write(name, "");
  EXPECT_THAT(listed_labels(open_dataset(scratch.path()), 3), ElementsAre(0, 2));
  EXPECT_THAT(listed_labels(open_dataset(scratch.path()), 2), ElementsAre(0, 1));
  scratch.write("cat/b.webp", "");
  EXPECT_THAT(listed_labels(open_dataset(scratch.path()), 3), ElementsAre(0, 2, 2));
}

TEST(Folder, OfSeveralDataSetsIsRefused) {
  const Scratch scratch;
  const std::string image = "\0\0\x08\x03\0\0\0\x01\0\0\0\x01\0\0\0\x01"s;
  scratch.write("digits-train-images-idx3-ubyte", image + "\1");
  scratch.write("digits-test-images-idx3-ubyte", image + "\2");
  scratch.write("digits-test-images-idx3-ubyte.gz", "");
  EXPECT_THAT(pixels_of(open_dataset(scratch.path()), 0), ElementsAre(2));
  scratch.write("letters-test-images-idx3-ubyte", image + "\3");
  EXPECT_THAT([&] { open_dataset(scratch.path()); }, refuses("several data sets"));
}

TEST(Readings, AreThoseOfNumbersTorchvisionAndTimm) {
  using Order = std::vector<int>;
  EXPECT_THAT(readings({"ant", "bee"}, {2, {}}), ElementsAre(Order{0, 1}));
  EXPECT_THAT(readings({"Bee", "ant"}, {2, {}}), ElementsAre(Order{0, 1}, Order{1, 0}));
  EXPECT_THAT(readings({"c10", "c2", "c_1"}, {3, {}}), ElementsAre(Order{0, 1, 2}, Order{1, 0, 2}));
  EXPECT_THAT(readings({"1", "2", "3"}, {3, {}}), ElementsAre(Order{0, 1, 2}));
  EXPECT_THAT(readings({"10", "2"}, {11, {}}), ElementsAre(Order{10, 2}));
}

TEST(Readings, KeepTheClassesThatTheModelNames) {
  const Classes own{4, {"T-shirt/top", "coat, jacket", "A", "a"}};
  EXPECT_THAT(readings({"A", "Jacket", "a", "t_shirt_top"}, own), ElementsAre(ElementsAre(2, 1, 3, 0)));
  EXPECT_THAT(readings({"A", "a", "coat", "tee"}, own), ElementsAre(ElementsAre(2, 3, 1, 0)));
  EXPECT_THAT([&] { readings({"A", "a", "parka", "tee"}, own); }, refuses(R"("parka", "tee")"));
  EXPECT_THAT([&] { readings({"crane"}, {3, {"crane", "crane", "cat"}}); }, refuses("crane"));
}

}  // namespace
}  // namespace abft::test
