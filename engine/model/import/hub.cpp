#include "engine/model/import/hub.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <regex>

#include "engine/common/error.h"
#include "engine/common/json.h"
#include "engine/common/text.h"

namespace abft {
namespace {

namespace fs = std::filesystem;

bool is_on(const char* name) {
  return std::regex_match(lower_case(environment_variable(name)), std::regex("1|on|yes|true"));
}

Path hub_home() { return environment_variable("HF_HOME", cache_home() / "huggingface"); }

std::string token() {
  const Path saved = environment_variable("HF_TOKEN_PATH", hub_home() / "token");
  if (is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return "";
  return environment_variable("HF_TOKEN",
                              fs::is_regular_file(saved) ? std::string(trim(read_text(saved, 1))) : "");
}

class Request {
 public:
  Request(const std::string& url, const Monitor& monitor)
      : monitor_(monitor), task_("Downloading " + Path(url).filename().string()) {
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_USERAGENT, "abft-explorer");
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_FAILONERROR, 1L);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, 10L);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME,
        std::lround(std::max(30.0, to_number(environment_variable("HF_HUB_DOWNLOAD_TIMEOUT")).value_or(0))));
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFOFUNCTION, &Request::on_progress);
    set(CURLOPT_XFERINFODATA, this);
    const std::string certificates = environment_variable(
        "REQUESTS_CA_BUNDLE", environment_variable("CURL_CA_BUNDLE", environment_variable("SSL_CERT_FILE")));
    if (!certificates.empty()) set(CURLOPT_CAINFO, certificates.c_str());
    // libcurl does not pass this on when it is redirected to another host.
    if (const std::string secret = token(); !secret.empty()) {
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, secret.c_str());
    }
  }

  // False if the hub has no such file.
  bool look_up() {
    set(CURLOPT_NOBODY, 1L);
    return perform();
  }

  bool download(OutputFile& file) {
    file_ = &file;
    set(CURLOPT_HTTPGET, 1L);
    set(CURLOPT_WRITEFUNCTION, &Request::on_data);
    set(CURLOPT_WRITEDATA, this);
    return perform();
  }

  // From the first response that has it, and only if it is a hash: it becomes a file name.
  std::string hash_in(const char* name) const {
    constexpr int kMostRedirects = 8;
    curl_header* header = nullptr;
    for (int response = 0; response < kMostRedirects; ++response) {
      if (curl_easy_header(curl_.get(), name, 0, CURLH_HEADER, response, &header) != CURLHE_OK) continue;
      std::cmatch match;
      if (std::regex_search(header->value, match, std::regex("[0-9a-f]{32,64}"))) return match.str();
    }
    return "";
  }

 private:
  template <class T>
  void set(CURLoption option, T value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  bool perform() {
    const CURLcode code = curl_easy_perform(curl_.get());
    if (failure_) std::rethrow_exception(failure_);
    if (code == CURLE_OK) return true;
    long status = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
    if (status == 401 || status == 403 || status == 404) return false;
    throw InputError(fmt::format("cannot be downloaded: {}. Check the connection, or give a model folder.",
                                 curl_easy_strerror(code)));
  }

  // No exception may pass through libcurl.
  template <class Step>
  bool succeeds(Step step) {
    try {
      step();
    } catch (...) {
      failure_ = std::current_exception();
    }
    return !failure_;
  }

  static std::size_t on_data(char* data, std::size_t /*one*/, std::size_t bytes, Request* self) {
    return self->succeeds([&] { self->file_->write({data, bytes}); }) ? bytes : 0;
  }

  static int on_progress(Request* self, curl_off_t total, curl_off_t done, curl_off_t /*to_send*/,
                         curl_off_t /*sent*/) {
    return self->succeeds([&] { self->monitor_.report(self->task_, done, total); }) ? 0 : 1;
  }

  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
  const Monitor& monitor_;
  std::string task_;
  OutputFile* file_ = nullptr;
  std::exception_ptr failure_;
};

// One model in the cache's layout: refs/REVISION names a folder of snapshots/, whose files link to blobs/.
class Repository {
 public:
  Repository(const std::string& owner, const std::string& name, std::string revision)
      : url_(fmt::format("{}/{}/{}/resolve/", environment_variable("HF_ENDPOINT", "https://huggingface.co"),
                         owner, name)),
        folder_(Path(environment_variable("HF_HUB_CACHE", hub_home() / "hub")) /
                fmt::format("models--{}--{}", owner, name)),
        revision_(std::move(revision)),
        commit_(fs::exists(reference()) ? std::string(trim(read_text(reference(), 1))) : revision_) {}

  Path snapshot() const { return folder_ / "snapshots" / commit_; }

  std::vector<std::string> missing_files() const {
    if (!fs::exists(snapshot() / "config.json")) return {"config.json"};
    std::vector<std::string> files{"model.safetensors"};
    if (read_json(snapshot() / "config.json").contains("model_type"))
      files.emplace_back("preprocessor_config.json");
    std::erase_if(files, [&](const std::string& file) { return fs::exists(snapshot() / file); });
    return files;
  }

  void fetch(const std::string& file, const Monitor& monitor) {
    if (is_on("HF_HUB_OFFLINE"))
      throw InputError("is not in the cache, and HF_HUB_OFFLINE is set. Unset it for one run.");
    Request request(url_ + revision_ + '/' + file, monitor);
    const auto refuse = [&] {
      throw InputError("has no " + file +
                       " on the hub. Check the name, and set HF_TOKEN if the model is private or gated.");
    };
    if (!request.look_up()) refuse();
    const std::string linked = request.hash_in("x-linked-etag");
    const std::string blob = linked.empty() ? request.hash_in("etag") : linked;
    commit_ = request.hash_in("x-repo-commit");
    if (blob.empty() || commit_.empty())
      throw InputError("got an answer that is not from a model hub. Check HF_ENDPOINT.");
    for (const Path& part : {folder_ / "blobs", snapshot(), reference().parent_path()}) made_folder(part);
    if (!fs::exists(folder_ / "blobs" / blob)) {
      OutputFile output(folder_ / "blobs" / blob);
      if (!request.download(output)) refuse();
      output.commit();
    }
    fs::remove(snapshot() / file);
    fs::create_symlink(Path("../../blobs") / blob, snapshot() / file);
    if (revision_ != commit_) write_file(reference(), commit_);
  }

 private:
  Path reference() const { return folder_ / "refs" / revision_; }

  std::string url_;
  Path folder_;
  std::string revision_;
  std::string commit_;
};

}  // namespace

Path fetch_from_hub(const std::string& name, const Monitor& monitor) {
  std::smatch match;
  if (!std::regex_match(name, match,
                        std::regex(R"((\w[\w.-]{0,99})/(\w[\w.-]{0,99})(?:@(\w[\w.-]{0,99}))?)"))) {
    throw InputError("is not a hub name. Write it as hf:OWNER/NAME, such as hf:timm/resnet50.a1_in1k.");
  }
  Repository repository(match[1], match[2], match[3].matched ? match.str(3) : "main");
  // A newer commit brings a new snapshot, which may lack files that the old one had.
  constexpr int kMostFetches = 6;
  for (int fetches = 0; fetches < kMostFetches; ++fetches) {
    const std::vector<std::string> missing = repository.missing_files();
    if (missing.empty()) break;
    repository.fetch(missing.front(), monitor);
  }
  return repository.snapshot();
}

}  // namespace abft
