#include "engine/common/zip_archive.h"

#include <fmt/format.h>
#include <zip.h>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {
namespace {

[[noreturn]] void refuse_entry(const std::string& name) {
  throw InputError("has a missing or damaged part, " + in_quotes(name) + ". Copy or save it again.");
}

}  // namespace

ZipArchive::ZipArchive(const Path& path)
    : archive_(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
  if (!archive_) throw InputError("is cut short or damaged, or is not a zip archive. Copy or save it again.");
  packed_bytes_ = std::filesystem::file_size(path);
  std::uint64_t unpacked = 0;
  for (const std::string& name : names()) {
    check_unpacked_size(size_of(name), packed_bytes_);
    check_unpacked_size(unpacked += size_of(name), packed_bytes_);
  }
}

InputFile ZipArchive::unpack(const std::string& name) const {
  return InputFile::spool(packed_bytes_, stream(name));
}

std::vector<std::string> ZipArchive::names() const {
  std::vector<std::string> all;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive_.get(), 0); ++index) {
    if (const char* name = zip_get_name(archive_.get(), index, 0)) all.emplace_back(name);
  }
  return all;
}

std::uint64_t ZipArchive::size_of(const std::string& name) const {
  zip_stat_t status;
  if (zip_stat(archive_.get(), name.c_str(), 0, &status) != 0) refuse_entry(name);
  return status.size;
}

std::function<std::size_t(std::span<char>)> ZipArchive::stream(const std::string& name) const {
  zip_file_t* opened = zip_fopen(archive_.get(), name.c_str(), 0);
  if (!opened) refuse_entry(name);
  return [name, file = std::shared_ptr<zip_file_t>(opened, zip_fclose)](std::span<char> chunk) {
    const zip_int64_t bytes = zip_fread(file.get(), chunk.data(), chunk.size());
    if (bytes < 0) refuse_entry(name);
    return static_cast<std::size_t>(bytes);
  };
}

std::string ZipArchive::text(const std::string& name, std::uint64_t limit_in_mib) const {
  const std::uint64_t size = size_of(name);
  if (size > limit_in_mib << 20) {
    throw InputError(fmt::format("has a part, {}, over the limit of {} MiB. Check that it is the right file.",
                                 in_quotes(name), limit_in_mib));
  }
  std::string bytes(size, '\0');
  read(name, bytes);
  return bytes;
}

void ZipArchive::read(const std::string& name, std::span<char> into) const {
  const auto next = stream(name);
  // Reading past the end is what makes the library compare the checksum.
  char beyond = 0;
  if (next(into) != into.size() || next({&beyond, 1}) != 0) refuse_entry(name);
}

}  // namespace abft
