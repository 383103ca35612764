#include "engine/model/import/hub_request.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <regex>
#include <thread>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr int kMostFailures = 5;  // In a row, with nothing gained between them.

std::string saved_token() {
  const Path saved = hub_path("HF_TOKEN_PATH", hub_home() / "token");
  if (hub_switch_is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return "";
  return std::string(
      trim(environment_variable("HF_TOKEN", fs::is_regular_file(saved) ? read_text(saved, 1) : "")));
}

class Transfer {
 public:
  Transfer(const std::string& url, const std::string& token, const Monitor& monitor)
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
    set(CURLOPT_XFERINFOFUNCTION, &Transfer::on_progress);
    set(CURLOPT_XFERINFODATA, this);
    const std::string certificates = environment_variable(
        "REQUESTS_CA_BUNDLE", environment_variable("CURL_CA_BUNDLE", environment_variable("SSL_CERT_FILE")));
    if (!certificates.empty()) set(CURLOPT_CAINFO, certificates.c_str());
    if (token.empty()) return;
    // libcurl does not pass this on when it is redirected to another host.
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, token.c_str());
  }

  bool head() {
    set(CURLOPT_NOBODY, 1L);
    return perform();
  }

  bool append_to(std::FILE* file, std::uint64_t held) {
    held_ = static_cast<curl_off_t>(held);
    set(CURLOPT_RESUME_FROM_LARGE, held_);
    set(CURLOPT_WRITEDATA, file);
    const bool is_whole = perform();
    if (code_ == CURLE_WRITE_ERROR || std::fflush(file) != 0 || fsync(fileno(file)) != 0) fail_to_write();
    return is_whole;
  }

  long status() const {
    long status = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
    return status;
  }

  bool is_refused() const { return status() == 401 || status() == 403 || status() == 404; }
  bool cannot_resume() const { return code_ == CURLE_RANGE_ERROR || status() == 416; }

  // Throws, unless another try may go better. A host that was never reached is taken to be offline.
  void wait_for_next_try(int failures, bool was_reached) const {
    const bool is_offline =
        code_ == CURLE_COULDNT_RESOLVE_HOST || code_ == CURLE_COULDNT_CONNECT || status() == 0;
    const bool is_final =
        code_ == CURLE_HTTP_RETURNED_ERROR && status() < 500 && status() != 408 && status() != 429;
    const bool was_dropped = code_ == CURLE_GOT_NOTHING || code_ == CURLE_RECV_ERROR;
    if (failures >= kMostFailures || is_final || (is_offline && !was_reached && !was_dropped)) {
      throw InputError(fmt::format(
          "cannot be downloaded: {}. Check the connection, and try again: what has arrived is kept.",
          code_ == CURLE_HTTP_RETURNED_ERROR ? fmt::format("the hub answers {}", status())
                                             : curl_easy_strerror(code_)));
    }
    curl_off_t asked = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RETRY_AFTER, &asked);
    auto left =
        std::max<std::chrono::milliseconds>(250ms * (1 << failures), std::min<curl_off_t>(asked, 60) * 1s);
    for (; left > 0ms; left -= 50ms) {
      monitor_.report("Waiting for the hub");
      std::this_thread::sleep_for(50ms);
    }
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
    code_ = curl_easy_perform(curl_.get());
    if (failure_) std::rethrow_exception(failure_);
    return code_ == CURLE_OK && status() < 400;
  }

  // No exception may pass through libcurl.
  static int on_progress(Transfer* self, curl_off_t total, curl_off_t done, curl_off_t /*to_send*/,
                         curl_off_t /*sent*/) {
    try {
      self->monitor_.report(self->task_, self->held_ + done, total > 0 ? self->held_ + total : 0);
    } catch (...) {
      self->failure_ = std::current_exception();
    }
    return self->failure_ ? 1 : 0;
  }

  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
  const Monitor& monitor_;
  std::string task_;
  curl_off_t held_ = 0;
  CURLcode code_ = CURLE_OK;
  std::exception_ptr failure_;
};

}  // namespace

Path hub_path(const char* variable, const Path& otherwise) {
  std::string rest = environment_variable(variable, otherwise);
  if (rest == "~" || rest.starts_with("~/")) rest.replace(0, 1, environment_variable("HOME"));
  std::string path;
  const std::regex named(R"(\$(\w+)|\$\{(\w+)\})");
  for (std::smatch match; std::regex_search(rest, match, named); rest = match.suffix())
    path += match.prefix().str() + environment_variable((match.str(1) + match.str(2)).c_str(), match.str());
  return path + rest;
}

Path hub_home() { return hub_path("HF_HOME", cache_home() / "huggingface"); }

bool hub_switch_is_on(const char* variable) {
  return std::regex_match(lower_case(environment_variable(variable)), std::regex("1|on|yes|true"));
}

HubRequest::HubRequest(std::string url, const Monitor& monitor)
    : url_(std::move(url)), monitor_(monitor), token_(saved_token()) {}

HubRequest::Answer HubRequest::look_up() {
  for (int failures = 0;;) {
    Transfer transfer(url_, token_, monitor_);
    const bool is_found = transfer.head();
    // The hub turns an expired token away even from a public model.
    if (transfer.is_refused() && transfer.status() != 404 && !token_.empty()) {
      token_.clear();
    } else if (is_found || transfer.is_refused()) {
      const std::string linked = transfer.hash_in("x-linked-etag");
      return {transfer.status(), transfer.hash_in("x-repo-commit"),
              linked.empty() ? transfer.hash_in("etag") : linked};
    } else {
      transfer.wait_for_next_try(failures++, false);
    }
  }
}

void HubRequest::download(const Path& partial) {
  const FileHandle file(std::fopen(partial.c_str(), "abe"));
  if (!file) fail_to_write();
  std::uint64_t most_held = 0;
  for (int failures = 0;;) {
    Transfer transfer(url_, token_, monitor_);
    const std::uint64_t held = fs::file_size(partial);
    if (transfer.append_to(file.get(), held)) return;
    if (transfer.cannot_resume() && held > 0) {
      fs::resize_file(partial, 0);
      continue;
    }
    if (fs::file_size(partial) > most_held) failures = 0;
    most_held = std::max(most_held, fs::file_size(partial));
    transfer.wait_for_next_try(failures++, true);
  }
}

}  // namespace abft
