#include "engine/run/file_digests.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <ctime>
#include <sstream>

#include "engine/common/error.h"
#include "engine/common/workers.h"
#include "engine/config/sources.h"

namespace abft {
namespace {

constexpr std::uint64_t kPieceBytes = 8 << 20;
constexpr std::size_t kDigestLength = 32;
constexpr std::uint64_t kLargestCacheMiB = 4096;

// Large files are hashed in pieces, so that threads share them and a stop is soon heard.
struct Piece {
  const Path* file = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  std::string stamp;  // Empty where it cannot be trusted.
  std::string digest;
};

std::vector<Piece> pieces_of(const Path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) return {{.file = &file, .stamp = "", .digest = "missing"}};
  // A file system's clock may tick only every two seconds, so a new file could change again unseen.
  const bool settled = std::abs(std::time(nullptr) - status.st_ctim.tv_sec) > 2;
  const auto size = static_cast<std::uint64_t>(status.st_size);
  std::vector<Piece> pieces;
  for (std::uint64_t offset = 0; offset < std::max<std::uint64_t>(size, 1); offset += kPieceBytes) {
    const std::string stamp = sha256(fmt::format(
        "{} {} {} {}.{} {}.{} {}", file.filename().string(), status.st_ino, size, status.st_mtim.tv_sec,
        status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec, offset));
    pieces.push_back({&file, offset, std::min(kPieceBytes, size - offset),
                      settled ? stamp.substr(0, kDigestLength) : "", ""});
  }
  return pieces;
}

// A run that needs an unreadable file reports it. One that does not should not fail for it.
void read(Piece& piece) {
  try {
    piece.digest = sha256(InputFile(*piece.file).read(piece.offset, piece.bytes)).substr(0, kDigestLength);
  } catch (const InputError&) {
    piece.stamp.clear();
    piece.digest = "unreadable";
  }
}

// A cache file for each small data set would be litter.
bool is_slow_to_read(const std::vector<Piece*>& pieces) {
  constexpr std::uint64_t kCostOfOpening = 16 << 10;
  std::uint64_t bytes = 0;
  for (const Piece* piece : pieces) bytes += piece->stamp.empty() ? 0 : piece->bytes + kCostOfOpening;
  return bytes > kPieceBytes;
}

}  // namespace

FileDigests::FileDigests(const std::string& data_name, int threads)
    : cache_(cache_home() / "abft-explorer/digests" /
             sha256(portable_name(data_name)).substr(0, kDigestLength)),
      threads_(threads > 0 ? threads : available_threads()) {}

std::string FileDigests::of(const std::vector<Path>& files, const Monitor& monitor) {
  const std::scoped_lock lock(mutex_);
  if (known_.empty()) load();
  std::vector<std::vector<Piece>> pieces(files.size());
  parallel_for(std::ssize(files), threads_, [&](std::int64_t file) {
    monitor.check();
    pieces[file] = pieces_of(files[file]);
  });
  std::vector<Piece*> all;
  std::vector<Piece*> unread;
  for (std::vector<Piece>& of_file : pieces) {
    for (Piece& piece : of_file) {
      if (const auto found = known_.find(piece.stamp); found != known_.end()) piece.digest = found->second;
      all.push_back(&piece);
      if (piece.digest.empty()) unread.push_back(&piece);
    }
  }

  // The monitor is told from this thread alone, between rounds.
  const std::size_t round = std::size_t{files.size() == 1 ? 2U : 64U} * threads_;
  std::size_t done = 0;
  for (; done < unread.size() && !monitor.stop.stop_requested(); done += round) {
    parallel_for(static_cast<std::int64_t>(std::min(round, unread.size() - done)), threads_,
                 [&](std::int64_t piece) { read(*unread[done + piece]); });
    if (monitor.on_progress && done + round < unread.size())
      monitor.on_progress("Reading the data", done + round, unread.size());
  }

  known_.clear();
  std::string digests;
  for (const Piece* piece : all) {
    if (!piece->stamp.empty() && !piece->digest.empty()) known_[piece->stamp] = piece->digest;
    digests += (piece->offset == 0 ? '\n' : ' ') + piece->digest;
  }
  if (is_slow_to_read(unread)) save();
  if (done < unread.size()) throw Stopped();
  return sha256(digests);
}

// The first line is the hash of the rest. A cache that is missing or damaged only costs time.
void FileDigests::load() {
  std::string text;
  try {
    text = InputFile(cache_).whole(kLargestCacheMiB);
  } catch (const InputError&) {
    return;
  }
  const std::string entries = text.substr(text.find('\n') + 1);
  if (!text.starts_with(sha256(entries))) return;
  std::istringstream words(entries);
  for (std::string stamp, digest; words >> stamp >> digest;) known_[stamp] = digest;
}

void FileDigests::save() const {
  std::string entries;
  for (const auto& [stamp, digest] : known_) entries += fmt::format("{} {}\n", stamp, digest);
  try {
    made_folder(cache_.parent_path());
    write_file(cache_, sha256(entries) + '\n' + entries);
  } catch (const InputError&) {
    return;  // The next run reads the files again.
  }
}

}  // namespace abft
