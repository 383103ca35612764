"""Models of text against transformers: seeded small ones for each config key, and published ones."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
import transformers
from support import SHARED, abft, clean_logits, refusal
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

TEXTS = SHARED / "data/text"
needs_shared = pytest.mark.skipif(not TEXTS.exists(), reason="there is no ../shared folder")
CONTEXT = 24
WORDS = ["the", "cat", "sat", "on", "a", "mat", "naïve", "日本", ".", ",", "\n", "  ", "42", "isn't"]
TEXT = " ".join(np.random.default_rng(0).choice(WORDS, 150)) + "\n"
SIZES = {"vocab_size": 300, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
DECODER = SIZES | {"intermediate_size": 40, "num_key_value_heads": 2, "max_position_embeddings": 64}


def save_tokenizer(folder):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet, markers = pre_tokenizers.ByteLevel.alphabet(), ["<s>", "<pad>", "</s>"]
    trainer = trainers.BpeTrainer(vocab_size=300, initial_alphabet=alphabet, special_tokens=markers)
    tokenizer.train_from_iterator([TEXT], trainer)
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    tokenizer.save(str(folder / "tokenizer.json"))
    return tokenizer


def saved_model(folder, kind, settings, head=transformers.AutoModelForCausalLM):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **settings)
    model = head.from_config(config, attn_implementation="eager").eval()
    with torch.no_grad():
        for name, weight in model.named_parameters():
            weight.normal_(1 if weight.dim() == 1 and name.endswith("weight") else 0, 0.25)
    model.save_pretrained(folder / "model")
    return model, save_tokenizer(folder / "model")


def windows_of(tokenizer, folder):
    (folder / "text.txt").write_text(TEXT)
    tokens = tokenizer.encode(TEXT, add_special_tokens=False).ids
    return torch.tensor(tokens[: len(tokens) // CONTEXT * CONTEXT]).view(-1, CONTEXT)


def source(folder, model="model", data="text.txt"):
    return "--model", folder / model, "--data", folder / data, "--context", CONTEXT


def edit_config(folder, **changes):
    path = folder / "model/config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


LLAMA_3 = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 8.0, "low_freq_factor": 1.0,
           "high_freq_factor": 4.0, "original_max_position_embeddings": 32}  # fmt: skip


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("gpt2", SIZES),
        ("gpt2", SIZES | {"scale_attn_by_inverse_layer_idx": True, "n_inner": 24, "layer_norm_epsilon": 0.1}),
        (
            "gpt2",
            SIZES
            | {"scale_attn_weights": False, "activation_function": "relu", "tie_word_embeddings": False},
        ),
        ("llama", DECODER | {"tie_word_embeddings": True, "rms_norm_eps": 0.1}),
        ("llama", DECODER | {"attention_bias": True, "mlp_bias": True, "head_dim": 12, "hidden_act": "gelu"}),
        ("llama", DECODER | {"rope_parameters": LLAMA_3}),
        ("llama", DECODER | {"rope_parameters": {"rope_type": "linear", "factor": 3.0, "rope_theta": 99.0}}),
        ("qwen2", DECODER),
        ("qwen2", DECODER | {"use_sliding_window": True, "sliding_window": 5, "max_window_layers": 1}),
        ("mistral", DECODER | {"sliding_window": 7}),
    ],
)
@torch.no_grad()
def test_a_language_model_gives_transformers_logits(kind, settings, tmp_path):
    model, tokenizer = saved_model(tmp_path, kind, settings)
    windows = windows_of(tokenizer, tmp_path)
    expected = model(windows, labels=windows)
    found, result = clean_logits(tmp_path, *source(tmp_path), "--method", "block-accurate")
    assert np.abs(found - expected.logits.numpy()).max() < 1e-4 * np.ptp(found)
    assert result["perplexity"] == pytest.approx(expected.loss.exp().item(), rel=1e-5)
    assert result["alarms"] == 0
    names = [layer["name"] for layer in result["layers"] if layer["kind"] == "linear"]
    assert set(names) == {
        name for name, part in model.named_modules() if hasattr(part, "nf") or hasattr(part, "in_features")
    }


def test_measures_follow_from_the_logits(tmp_path):
    _, tokenizer = saved_model(tmp_path, "llama", DECODER)
    following = windows_of(tokenizer, tmp_path)[:, 1:]
    clean = torch.from_numpy(clean_logits(tmp_path, *source(tmp_path))[0])[:, :-1].double().log_softmax(-1)
    faults = "--ber", 3e-5, "--bits", "mantissa+sign", "--method", "none"
    result = abft("eval", *source(tmp_path), *faults, "--logits", tmp_path / "faulty.npy")
    faulty = torch.from_numpy(np.load(tmp_path / "faulty.npy"))[:, :-1].double().log_softmax(-1)
    expected = {
        "perplexity": (-faulty.gather(2, following[..., None])).mean().exp(),
        "clean_perplexity": (-clean.gather(2, following[..., None])).mean().exp(),
        "accuracy": (faulty.argmax(2) == following).double().mean(),
        "sdc_rate": (faulty.argmax(2) != clean.argmax(2)).double().mean(),
        "kl_divergence": (clean.exp() * (clean - faulty)).sum(2).mean(),
    }
    assert 0 < expected["sdc_rate"] < 1
    for key, value in expected.items():
        assert result[key] == pytest.approx(
            value.item(), rel=2e-3 if key == "kl_divergence" else 1e-5, abs=1e-7
        )
        assert result[f"{key}_low"] <= result[key] <= result[f"{key}_high"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rope_parameters": {"rope_type": "yarn", "factor": 2.0}}, "rope_parameters"),
        ({"rope_scaling": {"type": "longrope"}}, "rope_scaling"),
        ({"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ({"hidden_act": "relu2"}, "hidden_act"),
        ({"is_causal": False}, "is_causal"),
        ({"quantization_config": {"bits": 4}}, "quantization_config"),
        ({"architectures": ["LlamaForSequenceClassification"]}, "LlamaForSequenceClassification"),
        ({"num_hidden_layers": 1}, "extra tensor"),
        ({"num_attention_heads": 0}, "num_attention_heads"),
    ],
)
def test_a_key_that_is_not_honoured_is_refused(changes, cause, tmp_path):
    saved_model(tmp_path, "llama", DECODER)
    edit_config(tmp_path, **changes)
    assert cause in refusal("layers", "--model", tmp_path / "model")


def test_text_reads_the_same_in_every_form(tmp_path):
    _, tokenizer = saved_model(tmp_path, "gpt2", SIZES)
    windows_of(tokenizer, tmp_path)
    lines = TEXT.splitlines()
    (tmp_path / "windows.txt").write_bytes(TEXT.replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "wide.txt").write_text(TEXT, encoding="utf-16")
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps({"text": line}) + "\n" for line in lines))
    pq.write_table(
        pa.table({"id": range(len(lines)), "text": TEXT.splitlines(True)}), tmp_path / "test.parquet"
    )
    forms = "text.txt", "windows.txt", "wide.txt", "rows.jsonl", "test.parquet"
    assert len({abft("eval", *source(tmp_path, data=form), "--ber", 0)["perplexity"] for form in forms}) == 1


class Logits(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, tokens):
        return self.model(tokens, use_cache=False).logits


def export(model, path, example, **options):
    torch.export.save(torch.export.export(model, example, **options), path)


@pytest.mark.parametrize("attention", ["eager", "sdpa"])
def test_another_family_comes_as_an_exported_program(attention, tmp_path):
    model, tokenizer = saved_model(tmp_path, "gpt_neox", SIZES | {"intermediate_size": 40})
    model.set_attn_implementation(attention)
    windows = windows_of(tokenizer, tmp_path)
    export(Logits(model), tmp_path / "neox.pt2", (windows[:1],))
    assert "--tokenizer" in refusal("eval", *source(tmp_path, "neox.pt2"))
    found, _ = clean_logits(tmp_path, *source(tmp_path, "neox.pt2"), "--tokenizer", tmp_path / "model")
    assert np.abs(found - model(windows).logits.detach().numpy()).max() < 1e-4 * np.ptp(found)


@pytest.mark.parametrize("exported", [False, True])
def test_a_fault_in_a_masked_score_does_nothing(exported, tmp_path):
    """The first token sees only itself, so only Inf or NaN in that one score of each head can reach it."""
    model, tokenizer = saved_model(tmp_path, "gpt2", SIZES)
    export(Logits(model), tmp_path / "model/m.pt2", (windows_of(tokenizer, tmp_path)[:1],))
    words = source(tmp_path, "model/m.pt2" if exported else "model")
    clean, result = clean_logits(tmp_path, *words)
    last = [layer["name"] for layer in result["layers"] if layer["name"].endswith("qk")][-1]
    faults = "--site", "outputs", "--bits", 30, "--layer", f"{last}:ber=0.01", "--method", "none"
    found, result = clean_logits(tmp_path, *words, *faults)
    broken = ~np.isfinite(found).all(2)
    assert broken[:, CONTEXT // 2 :].sum() > 2 * broken[:, : CONTEXT // 4].sum()
    assert not broken[:, 0].any()
    assert np.array_equal(found[:, 0], clean[:, 0])


ENCODER = SIZES | {"max_position_embeddings": 40, "num_labels": 3}
SENTENCES = ["the cat", TEXT[:50].replace("\n", ""), "", "a <pad> mat", TEXT.replace("\n", "")]


def classifier(folder, kind, settings):
    model, tokenizer = saved_model(folder, kind, settings, transformers.AutoModelForSequenceClassification)
    tokenizer.enable_truncation(38 if kind == "roberta" else 40)
    rows = [torch.tensor([tokenizer.encode(text).ids]) for text in SENTENCES]
    (folder / "rows.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in SENTENCES))
    with torch.no_grad():
        return model, rows, torch.cat([model(row).logits for row in rows]).numpy()


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("bert", ENCODER | {"intermediate_size": 40, "layer_norm_eps": 0.1, "hidden_act": "relu"}),
        ("roberta", ENCODER | {"intermediate_size": 40, "type_vocab_size": 1}),
        ("distilbert", ENCODER | {"hidden_dim": 40}),
    ],
)
def test_a_classifier_runs_each_text_at_its_own_length(kind, settings, tmp_path):
    _, rows, expected = classifier(tmp_path, kind, settings)
    words = "--model", tmp_path / "model", "--data", tmp_path / "rows.jsonl"
    found, result = clean_logits(tmp_path, *words, "--method", "block-accurate")
    assert np.abs(found - expected).max() < 1e-4 * np.ptp(found)
    assert result["alarms"] == 0

    def work(tokens):
        return 2 * tokens * (4 * 32 * 32 + 2 * 32 * 40 + 2 * 32 * tokens) + 32 * 32 + 32 * 3

    for place in (0, 4):
        faulty = abft("eval", *words, "--skip", place, "--samples", 1, "--ber", 1e-3, "--method", "none")
        assert faulty["flips"] == pytest.approx(1e-3 * 64 * work(rows[place].shape[1]), rel=0.1)
    comparisons = sum(
        2 * length * (4 * 32 + 40 + 32 + 4 * length + 32) + 35 for length in (row.shape[1] for row in rows)
    )
    overhead = abft("eval", *words, "--ber", 0, "--method", "range")["overhead"]
    assert overhead == pytest.approx(comparisons / sum(2 * work(row.shape[1]) for row in rows), rel=1e-9)


def test_an_exported_classifier_needs_a_mask(tmp_path):
    model, rows, expected = classifier(tmp_path, "bert", ENCODER | {"intermediate_size": 40})
    words = "--model", tmp_path / "model/m.pt2", "--data", tmp_path / "rows.jsonl"
    export(model, tmp_path / "model/m.pt2", (rows[-1], torch.ones_like(rows[-1])))
    assert np.abs(clean_logits(tmp_path, *words)[0] - expected).max() < 1e-4 * np.ptp(expected)
    export(model, tmp_path / "model/m.pt2", (rows[-1],))
    assert "attention_mask" in refusal("eval", *words)
    masked, _ = saved_model(tmp_path, "bert", ENCODER, transformers.AutoModelForMaskedLM)
    export(masked, tmp_path / "model/m.pt2", (rows[-1],))
    assert "depend on later tokens" in refusal("eval", *words)


@needs_shared
@pytest.mark.parametrize(
    ("name", "tokens", "perplexity", "accuracy"),
    [
        ("distilbert/distilgpt2", "286,221", 63.807, 0.2809),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "303,415", 29.568, 0.3752),
    ],
)
def test_a_published_model_gets_transformers_perplexity(name, tokens, perplexity, accuracy):
    words = "--model", f"hf:{name}", "--data", TEXTS / "wiki.test.raw", "--samples", 16, "--ber", 0
    result = abft("eval", *words, "--method", "none")
    assert result["perplexity"] == pytest.approx(perplexity, abs=1e-3)
    assert result["accuracy"] == pytest.approx(accuracy, abs=5e-5)
    assert f"has {tokens} tokens" in " ".join(result["notes"])


@needs_shared
def test_int8_keeps_a_published_models_perplexity():
    """With one static scale for each layer's inputs, it would be several times as high."""
    words = "--model", "hf:distilbert/distilgpt2", "--data", TEXTS / "wiki.test.raw", "--context", 32
    result = abft("eval", *words, "--samples", 16, "--ber", 0, "--format", "int8", "--method", "range")
    assert result["perplexity"] < 1.1 * result["fp32_clean_perplexity"]
    assert result["perplexity_rise"] == 0


@needs_shared
def test_a_published_classifier_gets_transformers_accuracy():
    model = "hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    result = abft(
        "eval", "--model", model, "--data", TEXTS / "imdb_labelled.txt", "--ber", 0, "--method", "none"
    )
    assert (result["images"], result["accuracy"]) == (1000, 0.935)
