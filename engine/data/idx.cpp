#include <endian.h>
#include <zlib.h>

#include "engine/common/error.h"
#include "engine/data/array.h"
#include "engine/data/formats.h"

namespace abft {
namespace {

InputFile unpacked(const Path& path) {
  InputFile file(path);
  if (file.head(2) != "\x1f\x8b") return file;
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> packed(gzopen(path.c_str(), "rbe"), gzclose);
  return InputFile::spool(file.size(), [&](std::span<char> chunk) {
    const std::size_t bytes = gzfread(chunk.data(), 1, chunk.size(), packed.get());
    int error = Z_OK;
    gzerror(packed.get(), &error);
    if (error != Z_OK) throw InputError("is cut short or damaged. Copy or download it again.");
    return bytes;
  });
}

Array read_idx(const Path& path) {
  Array array;
  array.file = std::make_shared<InputFile>(unpacked(path));
  const std::string magic = array.file->read(0, 4);
  if (!magic.starts_with(std::string_view("\0\0\x08", 3))) {
    throw InputError("is not an IDX file of unsigned bytes. Unpack it if it is an archive of several files.");
  }
  array.offset = magic.size();
  for (unsigned axis = 0; axis < static_cast<std::uint8_t>(magic[3]); ++axis) {
    std::uint32_t side = 0;
    array.file->read(array.offset, &side, sizeof side);
    array.shape.push_back(be32toh(side));
    array.offset += sizeof side;
  }
  array.check();
  return array;
}

}  // namespace

Dataset open_idx(const Path& path) {
  const std::string images = R"(images(.*idx)\d(.*?)(\.gz)?$)";
  const auto labels =
      companion_of(path, {{images, "labels$011$2"}, {images, "labels$011$2.gz"}, {"images", "labels"}});
  if (!labels) return from_arrays(read_idx(path), std::nullopt);
  return from_arrays(read_idx(path), within(labels->filename(), [&] { return read_idx(*labels); }));
}

}  // namespace abft
