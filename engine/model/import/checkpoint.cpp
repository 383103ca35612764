// Reads the tensors that `torch.save` wrote, as a zip archive or in the format from before PyTorch 1.6.
#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/common/zip_archive.h"
#include "engine/model/import/checkpoint_contents.h"
#include "engine/model/program.h"

namespace abft {
namespace {

// A reference to a storage is ("storage", its class, its key, its device, its number of values).
at::ScalarType type_of(const Pickled& reference) {
  static const std::map<std::string, at::ScalarType> kTypes{
      {"Float", at::kFloat}, {"Half", at::kHalf}, {"BFloat16", at::kBFloat16}, {"Double", at::kDouble},
      {"Long", at::kLong},   {"Int", at::kInt},   {"Short", at::kShort},       {"Byte", at::kByte},
      {"Char", at::kChar},   {"Bool", at::kBool}};
  for (const auto& [name, type] : kTypes) {
    if (reference[1].text.ends_with('.' + name + "Storage")) return type;
  }
  throw InputError(
      "has tensors of the kind " + in_quotes(reference[1].text) +
      ". Quantised weights cannot be run from a checkpoint: save them as floats, or export ONNX.");
}

class SavedFile {
 public:
  explicit SavedFile(const Path& path) : file_(path) {
    if (file_.head(2) == "PK")
      open_archive(path);
    else
      open_stream();
  }

  const Pickled& root() const { return pickle_->root(); }

  at::Tensor tensor(const Pickled& call) {
    if (!call.text.starts_with("torch._utils._rebuild_tensor"))
      throw InputError("is not a plain tensor. Save it as dense floats.");
    at::Tensor& storage = storages_[call[0][2].text];
    if (!storage.defined()) storage = as_fp32(read(call[0]));
    const at::Tensor view = storage.as_strided(call[2].integers(), call[3].integers(), call[1].integer);
    if (view.numel() > storage.numel()) throw InputError("is larger than its data. Save it again.");
    return view;
  }

 private:
  struct Place {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
  };

  void open_archive(const Path& path) {
    const std::vector<std::string> names = archive_.emplace(path).names();
    folder_ = names.at(0).substr(0, names.at(0).find('/') + 1);
    if (std::ranges::count(names, folder_ + "byteorder") > 0 &&
        archive_->text(folder_ + "byteorder", 1) != "little")
      throw InputError("was saved on a big-endian machine. Load it in PyTorch, and save it again.");
    pickle_ = std::make_unique<Pickle>(archive_->unpack(folder_ + "data.pkl"));
  }

  // Three pickles describe the format, one holds the object, and one lists the storages that follow it.
  void open_stream() {
    if (file_.head(13).find("\x8a\x0a") == std::string::npos)
      throw InputError("is a pickle, but not one of torch.save. Save model.state_dict() with that.");
    std::uint64_t start = 0;
    for (int header = 0; header < 3; ++header) start = Pickle(file_, start).end();
    pickle_ = std::make_unique<Pickle>(file_, start);
    const Pickle keys(file_, pickle_->end());
    std::map<std::string, const Pickled*> references;
    for (const Pickled& value : pickle_->values()) {
      if (value.kind == Pickled::Kind::reference) references[value[2].text] = &value;
    }
    std::uint64_t offset = keys.end();
    for (const Pickled* key : keys.root().items) {
      std::uint64_t values = 0;
      file_.read(offset, &values, sizeof values);
      if (values > file_.size()) throw InputError("is cut short. Copy or download it again.");
      const Place place{offset + sizeof values, values * at::elementSize(type_of(*references.at(key->text)))};
      places_[key->text] = place;
      offset = place.offset + place.bytes;
    }
  }

  at::Tensor read(const Pickled& reference) const {
    const std::string& key = reference[2].text;
    const std::uint64_t bytes = archive_ ? archive_->size_of(folder_ + "data/" + key) : places_.at(key).bytes;
    const at::ScalarType type = type_of(reference);
    const at::Tensor storage = at::empty({static_cast<std::int64_t>(bytes / at::elementSize(type))}, type);
    if (archive_)
      archive_->read(folder_ + "data/" + key, {static_cast<char*>(storage.data_ptr()), storage.nbytes()});
    else
      file_.read(places_.at(key).offset, storage.data_ptr(), storage.nbytes());
    return storage;
  }

  InputFile file_;
  std::optional<ZipArchive> archive_;
  std::string folder_;                   // In the archive.
  std::map<std::string, Place> places_;  // In the older format.
  std::unique_ptr<Pickle> pickle_;
  std::map<std::string, at::Tensor> storages_;
};

}  // namespace

Program import_checkpoint(const std::vector<Path>& shards, const std::optional<Card>& card,
                          const ModelSource& source) {
  NamedTensors weights;
  Card known;
  std::string note;
  for (const Path& shard : shards) {
    SavedFile file(shard);
    const StateDict state = state_dict_in(file.root(), source.entry);
    for (const auto& named : state.tensors)
      weights[named.first] = within(in_quotes(named.first), [&] { return file.tensor(*named.second); });
    known = card ? *card : card_recorded_in(file.root());
    note = state.note;
  }
  apply_options(known, source);
  Program program = built_in_program(std::move(weights), known);
  if (!note.empty()) program.notes.push_back(note);
  return program;
}

}  // namespace abft
