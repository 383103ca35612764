#include "engine/common/files.h"

#include <fmt/format.h>
#include <iconv.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMiB = 1 << 20;

[[noreturn]] void fail(std::string_view action, std::string_view remedy) {
  throw InputError(
      fmt::format("cannot be {}: {}. {}", action, std::generic_category().message(errno), remedy));
}

class Sha256 {
 public:
  Sha256() { EVP_DigestInit(context_.get(), EVP_sha256()); }
  void add(std::string_view bytes) { EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()); }
  std::string text() {
    std::array<unsigned char, 32> digest{};
    EVP_DigestFinal(context_.get(), digest.data(), nullptr);
    return fmt::format("{:02x}", fmt::join(digest, ""));
  }

 private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

std::string from_utf16(std::string bytes) {
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread != 0) throw InputError("is damaged UTF-16 text. Save it as UTF-8.");
  text.resize(text.size() - room);
  return text;
}

}  // namespace

InputFile::InputFile(const Path& path) {
  std::error_code error;
  // Checked first, because opening a named pipe would wait for ever.
  if (fs::exists(path, error) && !fs::is_regular_file(path, error)) {
    throw InputError("is not a regular file. Give the path of a file.");
  }
  file_.reset(std::fopen(path.c_str(), "rbe"));
  if (!file_) fail("read", "Check the path.");
  size_ = fs::file_size(path);
}

void check_unpacked_size(std::uint64_t unpacked_bytes, std::uint64_t packed_bytes) {
  if (unpacked_bytes > kMiB * 32 * 1024)
    throw InputError("unpacks to more than 32 GiB. Store it uncompressed.");
  if (unpacked_bytes > 64 * kMiB + 200 * packed_bytes)
    throw InputError(
        "unpacks to over 200 times its size, as a zip bomb does. If it is sound, store it uncompressed.");
}

InputFile InputFile::temporary() { return {FileHandle(std::tmpfile()), 0}; }

std::uint64_t InputFile::append(std::string_view bytes) {
  if (!file_ || std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
      std::fflush(file_.get()) != 0)
    fail("unpacked", "Free some space for temporary files, or store it uncompressed.");
  return std::exchange(size_, size_ + bytes.size());
}

InputFile InputFile::spool(std::uint64_t packed_bytes,
                           const std::function<std::size_t(std::span<char>)>& read) {
  InputFile file = temporary();
  std::string chunk(kMiB, '\0');
  while (const std::size_t bytes = read(chunk)) {
    check_unpacked_size(file.size() + bytes, packed_bytes);
    file.append({chunk.data(), bytes});
  }
  return file;
}

void InputFile::read(std::uint64_t offset, void* into, std::uint64_t bytes) const {
  for (std::uint64_t done = 0; done < bytes;) {
    const ssize_t got = pread(fileno(file_.get()), static_cast<char*>(into) + done, bytes - done,
                              static_cast<off_t>(offset + done));
    if (got < 0) fail("read", "Check the disk.");
    if (got == 0) throw InputError("is cut short. Copy or download it again.");
    done += got;
  }
}

std::string InputFile::read(std::uint64_t offset, std::uint64_t bytes) const {
  // One byte past the end is enough to raise the error, whatever size a damaged header asks for.
  std::string text(std::min(bytes, size_ + 1), '\0');
  read(offset, text.data(), text.size());
  return text;
}

std::string InputFile::whole(std::uint64_t limit_in_mib) const {
  if (size_ > limit_in_mib * kMiB) {
    throw InputError(
        fmt::format("is over the limit of {} MiB. Check that it is the right file.", limit_in_mib));
  }
  return read(0, size_);
}

std::string InputFile::sha256() const {
  Sha256 hash;
  for (std::uint64_t offset = 0; offset < size_; offset += kMiB) {
    hash.add(read(offset, std::min(kMiB, size_ - offset)));
  }
  return hash.text();
}

std::string sha256(std::string_view bytes) {
  Sha256 hash;
  hash.add(bytes);
  return hash.text();
}

void fail_to_write() { fail("written", "Check the folder, its permissions and the free space."); }

Path made_folder(const Path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error)
    throw InputError(path.string() + ": cannot be made: " + error.message() + ". Give another folder.");
  return path;
}

OutputFile::OutputFile(const Path& path) {
  std::error_code error;
  path_ = fs::is_symlink(path, error) && fs::exists(path, error) ? fs::canonical(path) : path;
  const fs::file_status existing = fs::status(path_, error);
  // The draft has a short name, so this would otherwise only show at the end.
  if (error == std::errc::filename_too_long) throw InputError("has too long a name. Give a shorter one.");
  if (fs::exists(existing) && !fs::is_regular_file(existing)) {
    throw InputError("is not a regular file. Give the name of a file to write.");
  }
  draft_ = path_.parent_path() / fmt::format(".abft-{:08x}.part", std::random_device()());
  file_.reset(std::fopen(draft_.c_str(), "wbxe"));
  if (!file_) fail_to_write();
  if (fs::exists(existing)) fs::permissions(draft_, existing.permissions(), error);
}

OutputFile::~OutputFile() {
  if (file_) std::remove(draft_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail_to_write();
}

void OutputFile::commit(std::string_view last_bytes) {
  write(last_bytes);
  if (std::fflush(file_.get()) != 0 || fsync(fileno(file_.get())) != 0 ||
      std::rename(draft_.c_str(), path_.c_str()) != 0) {
    fail_to_write();
  }
  file_.reset();
}

void write_file(const Path& path, std::string_view bytes) {
  within(path, [&] { OutputFile(path).commit(bytes); });
}

std::string read_text(const Path& path, std::uint64_t limit_in_mib) {
  std::string text = InputFile(path).whole(limit_in_mib);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) return from_utf16(std::move(text));
  if (text.find('\0') != std::string::npos) throw InputError("is not UTF-8 text. Save it as UTF-8.");
  return text.starts_with("\ufeff") ? text.substr(3) : text;
}

std::string extension_of(const Path& path) { return lower_case(path.extension().string()); }

std::string environment_variable(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value && *value != '\0' ? value : otherwise;
}

Path cache_home() { return environment_variable("XDG_CACHE_HOME", environment_variable("HOME") + "/.cache"); }

static Path& resource_folder() {
  static Path folder = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "share/abft-explorer";
  return folder;
}

Path resource_path(const Path& name) { return resource_folder() / name; }

void use_resources_in(const Path& folder) { resource_folder() = folder; }

}  // namespace abft
