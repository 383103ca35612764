#include "engine/model/import/hub.h"

#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <regex>
#include <thread>

#include "engine/common/error.h"
#include "engine/common/json.h"
#include "engine/common/text.h"
#include "engine/model/card_readers.h"
#include "engine/model/import/hub_request.h"
#include "engine/model/import/weight_files.h"

namespace abft {
namespace {

namespace fs = std::filesystem;

// The lock that the Python client takes too, while it downloads a blob.
FileHandle locked(const Path& path, const Monitor& monitor) {
  made_folder(path.parent_path());
  FileHandle lock(std::fopen(path.c_str(), "ae"));
  if (!lock) fail_to_write();
  while (flock(fileno(lock.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    monitor.report("Waiting for another download");
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  return lock;
}

// One model in the cache's layout: refs/REVISION names a folder of snapshots/, whose files link to blobs/.
class Repository {
 public:
  Repository(const std::string& name, std::string revision, const Monitor& monitor)
      : url_(std::regex_replace(environment_variable("HF_ENDPOINT", "https://huggingface.co"),
                                std::regex("/+$"), "") +
             '/' + name + "/resolve/"),
        folder_(hub_path("HF_HUB_CACHE", hub_path("HUGGINGFACE_HUB_CACHE", hub_home() / "hub")) /
                ("models--" + std::regex_replace(name, std::regex("/"), "--"))),
        revision_(std::move(revision)),
        commit_(fs::exists(reference()) ? std::string(trim(read_text(reference(), 1))) : revision_),
        monitor_(monitor) {}

  Path snapshot() const { return folder_ / "snapshots" / commit_; }
  bool holds(const std::string& file) const { return fs::exists(snapshot() / file); }

  // False where the repository has no such file.
  bool fetch(const std::string& file) {
    if (holds(file) || fs::exists(absence_of(file))) return holds(file);
    if (hub_switch_is_on("HF_HUB_OFFLINE"))
      throw InputError("is not in the cache, and HF_HUB_OFFLINE is set. Unset it for one run.");
    HubRequest request(url_ + std::regex_replace(revision_, std::regex("/"), "%2F") + '/' + file, monitor_);
    const HubRequest::Answer answer = request.look_up();
    if (!answer.is_found() && file == "config.json") {
      throw InputError(answer.commit.empty()
                           ? "is not on the hub, or is private or gated. Check the name and the revision, "
                             "and HF_TOKEN if it needs one."
                           : "has no config.json on the hub. Download its weights, and give their path.");
    }
    if (answer.status == 404 && answer.commit == commit_)
      write_file(made_folder(absence_of(file).parent_path()) / file, "");
    if (answer.status == 401)
      throw InputError("is gated or private. Accept its terms on the hub, and set HF_TOKEN.");
    if (!answer.is_found()) return false;
    if (answer.blob.empty() || answer.commit.empty())
      throw InputError("got an answer that is not from a model hub. Check HF_ENDPOINT.");
    commit_ = answer.commit;
    download(request, answer.blob);
    std::error_code made_by_another_run;
    fs::create_symlink(Path("../../blobs") / answer.blob, made_folder(snapshot()) / file,
                       made_by_another_run);
    if (revision_ != commit_)
      write_file(made_folder(reference().parent_path()) / reference().filename(), commit_);
    return true;
  }

 private:
  Path reference() const { return folder_ / "refs" / revision_; }
  Path absence_of(const std::string& file) const { return folder_ / ".no_exist" / commit_ / file; }

  void download(HubRequest& request, const std::string& hash) const {
    const Path blob = made_folder(folder_ / "blobs") / hash;
    const FileHandle lock =
        locked(folder_.parent_path() / ".locks" / folder_.filename() / (hash + ".lock"), monitor_);
    const Path partial = blob.string() + ".incomplete";
    // What an earlier run left may be damaged, so a wrong hash gets one fresh try.
    for (int tries = 0; !fs::exists(blob); ++tries) {
      if (tries == 2) throw InputError("arrived damaged. Check the connection and any proxy, and try again.");
      request.download(partial);
      constexpr std::size_t kSha256Digits = 64;
      if (hash.size() == kSha256Digits && InputFile(partial).sha256() != hash)
        fs::remove(partial);
      else
        fs::rename(partial, blob);
    }
  }

  std::string url_;
  Path folder_;
  std::string revision_;
  std::string commit_;
  const Monitor& monitor_;
};

void fetch_tokenizer(Repository& repository) {
  if (!repository.fetch("tokenizer.json") && repository.fetch("vocab.txt"))
    repository.fetch("tokenizer_config.json");
}

void fetch_model(Repository& repository, const std::function<void(const Path&)>& check_configs) {
  repository.fetch("config.json");
  const Json config = read_json(repository.snapshot() / "config.json");
  if (within("config.json", [&] { return read_text_model(config); }))
    fetch_tokenizer(repository);
  else if (config.contains("model_type") && !config.contains("architecture") &&
           !repository.fetch("preprocessor_config.json"))
    repository.fetch("processor_config.json");
  if (!repository.holds(weights_in(repository.snapshot()).filename())) {
    check_configs(repository.snapshot());
    if (std::ranges::none_of(kWeightFiles, [&](const char* file) { return repository.fetch(file); }))
      throw InputError(
          "has neither model.safetensors nor pytorch_model.bin on the hub, whole or in shards. Give another "
          "model.");
  }
  for (const Path& shard : shards_of(weights_in(repository.snapshot()))) {
    const std::string file = shard.filename();
    if (file.size() > 200 || !std::regex_match(file, std::regex(R"([\w.-]+)")) || !repository.fetch(file))
      throw InputError("lists the shard " + in_quotes(file) +
                       ", which is not on the hub. Give another revision.");
  }
}

Path snapshot_after(const std::string& name, const Monitor& monitor,
                    const std::function<void(Repository&)>& fetch) {
  std::smatch match;
  const std::string word = R"(\w[\w.-]{0,99})";
  if (!std::regex_match(name, match, std::regex(fmt::format("({0}/{0})(?:@({0}(?:/{0}){{0,3}}))?", word))))
    throw InputError("is not a hub name. Write it as hf:OWNER/NAME, such as hf:timm/resnet50.a1_in1k.");
  Repository repository(match[1], match[2].matched ? match.str(2) : "main", monitor);
  // A newer commit brings a new snapshot, which may lack files that the old one had.
  constexpr int kMostCommits = 3;
  Path last;
  for (int commits = 0; commits < kMostCommits && last != repository.snapshot(); ++commits) {
    last = repository.snapshot();
    fetch(repository);
  }
  return repository.snapshot();
}

}  // namespace

Path fetch_from_hub(const std::string& name, const Monitor& monitor,
                    const std::function<void(const Path&)>& check_configs) {
  return snapshot_after(name, monitor,
                        [&](Repository& repository) { fetch_model(repository, check_configs); });
}

Path fetch_tokenizer_from_hub(const std::string& name, const Monitor& monitor) {
  return snapshot_after(name, monitor, [](Repository& repository) {
    repository.fetch("config.json");  // Its absence tells a wrong name.
    fetch_tokenizer(repository);
  });
}

}  // namespace abft
