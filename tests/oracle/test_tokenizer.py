"""Tokens against Hugging Face's tokenizers library, on real tokenizers and on built ones."""

import functools
import json
import os
import random
import shutil
import subprocess
import unicodedata
from pathlib import Path

import huggingface_hub
import pytest
import transformers
from support import ABFT, SHARED
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, processors, trainers
from tokenizers import pre_tokenizers as pre

PRINT_TOKENS = Path(ABFT).with_name("print_tokens")
WIKITEXT = SHARED / "data/text/wiki.test.raw"
MOST_TOKENS = 12

GPT2 = "openai-community/gpt2"
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
BERT = "google-bert/bert-base-cased"
MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"
ROBERTA = "FacebookAI/roberta-base"
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"

QWEN2_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+"
    r"|\s+(?!\S)|\s+"
)
LLAMA3_WORDS = QWEN2_WORDS.replace(r"|\p{N}|", r"|\p{N}{1,3}|")

AWKWARD = [
    "",
    " ",
    "Hello world",
    "  two before,   three between and two after  ",
    "I'm sure they'RE right: it's WE'LL, isn't it? 'S '\u017f ''d",
    "tabs\t\tand\r\nlines\n\n\n \n x \x0b\x0c\x1c\x1f\x85\x00\x7f end",
    "a\xa0b \u180e\u180e c\u2028d\u3000 e\u200b\u200d\ufeff\ufffd\xad\ue000\U0010ffff",
    "1234567 3.14159 1,000 x2y \xb2\xbd \u2167 \u0661\u0662\u0663\u0664",
    "caf\xe9 cafe\u0301 \u212b \u1e9b\u0323 q\u0307\u0323 \u0958 \u0344 \ufb01 \u0301",
    "\u0130stanbul \u039f\u0394\u039f\u03a3 Stra\xdfe \u1e9e \u01c5",
    "日本語のテキスト、中文。한국어 \u1112\u1161\u11ab \uf900 \U0002b820\U0002b920",
    "مرحبا بالعالم שָׁלוֹם नमस्ते สวัสดี",
    "👩\u200d👩\u200d👧 🇫🇷 ❤\ufe0f 🫠",
    # These have changed their category, or are newer than some of the library's tables.
    "a\u166db\u1734c\u1885d\ua9bde\U000111c9f\u2e4fg\u08e2h\u1ac0\u0323i\U00011938\U00011935\U00011930",
    "$5+<x>=^`|~ \xa3\u20ac \xbf\u2014\u2026 ##ing ▁ ▁▁a <0x41> Ġ",
    "<|endoftext|>a <|endoftext|> b<|endoftext<|im_start|>user\n",
    "<s>a</s> <s> b  <mask> c<mask>\n<mask><unk> [CLS] [cls] x[MASK]y[SEP]",
    "x" * 100,
    "\xe9" * 101,
    "a" * 1000 + " " * 1000 + "=" * 1000 + "\n" * 300,
    "thequickbrownfoxjumpsoverthelazydog" * 40,
]


def random_texts(extra_fragments=()):
    """The characters are those of Unicode 3.2, since each library has its own idea of the latest version."""
    generator = random.Random(0)
    fragments = [word for text in AWKWARD for word in text.split(" ") if len(word) < 50]
    letters = sorted(set("".join(AWKWARD)))

    def any_character():
        while True:
            character = chr(generator.randrange(generator.choice([0x250, 0x3100, 0x30000])))
            if unicodedata.ucd_3_2_0.category(character) not in ("Cn", "Cs"):
                return character

    def part():
        pool = generator.choice([fragments, letters, "  \n", extra_fragments or " ", None])
        return generator.choice(pool) if pool else any_character()

    return ["".join(part() for _ in range(generator.randrange(40))) for _ in range(500)]


def download(name, file="tokenizer.json"):
    """Only a machine that is not CI may be offline."""
    try:
        return cached_download(name, file)
    except huggingface_hub.errors.LocalEntryNotFoundError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@functools.cache
def cached_download(name, file):
    return Path(huggingface_hub.hf_hub_download(name, file))


def load(name):
    return Tokenizer.from_file(str(download(name)))


def print_tokens(path, texts):
    command = [PRINT_TOKENS, path, str(MOST_TOKENS)]
    outcome = subprocess.run(command, input=json.dumps(texts), capture_output=True, text=True, check=False)
    assert outcome.returncode == 0, outcome.stderr
    return json.loads(outcome.stdout)


def compare(path, oracle=None, extra_fragments=()):
    oracle = oracle or Tokenizer.from_file(str(path))
    texts = AWKWARD + random_texts(extra_fragments)
    found = print_tokens(path, texts)
    for text, tokens in zip(texts, found["plain"], strict=True):
        assert tokens == oracle.encode(text, add_special_tokens=False).ids, ascii(text)
    oracle.enable_truncation(MOST_TOKENS)
    for text, tokens in zip(texts, found["marked"], strict=True):
        assert tokens == oracle.encode(text).ids, ascii(text)
    assert len(found["pieces"]) == max(oracle.get_vocab().values()) + 1
    return [bytes.fromhex(piece) for piece in found["pieces"]]


def compare_built(tokenizer, folder, extra_fragments=()):
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    return compare(folder / "tokenizer.json", extra_fragments=extra_fragments)


@pytest.mark.parametrize("name", [GPT2, SMOLLM2, ROBERTA, BERT, MULTILINGUAL_BERT])
def test_real_tokenizers(name):
    oracle = load(name)
    pieces = compare(download(name), oracle)
    # Decoders drop the space before a first word, so each token is decoded after another.
    if name in (BERT, MULTILINGUAL_BERT):
        oracle.decoder = decoders.WordPiece(cleanup=False)
    first = oracle.token_to_id("a")
    for token in range(0, len(pieces), 7):
        shown = oracle.decode([first, token], skip_special_tokens=False)
        assert "a" + pieces[token].decode(errors="replace") == shown


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"do_lower_case": False, "strip_accents": True, "tokenize_chinese_chars": False},
        {
            "strip_accents": False,
            "mask_token": "[unused1]",
            "added_tokens_decoder": {"30522": {"content": "Hello w", "normalized": True, "special": False}},
        },
    ],
)
def test_vocab_txt_is_read_as_transformers_does(settings, tmp_path):
    shutil.copy(download(SST2, "vocab.txt"), tmp_path)
    config = json.loads(download(SST2, "tokenizer_config.json").read_text()) | settings
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    oracle = transformers.DistilBertTokenizer.from_pretrained(tmp_path).backend_tokenizer
    compare(tmp_path / "vocab.txt", oracle, ["[unused1]", "HELLO W"])


def split_then_bytes(expression):
    bytes_only = pre.ByteLevel(add_prefix_space=False, use_regex=False)
    return pre.Sequence([pre.Split(Regex(expression), "isolated"), bytes_only])


def test_qwen2_style(tmp_path):
    tokenizer = load(GPT2)
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = split_then_bytes(QWEN2_WORDS)
    tokenizer.add_special_tokens(["<|im_start|>"])
    compare_built(tokenizer, tmp_path)


def test_llama3_style(tmp_path):
    model = json.loads(download(GPT2).read_text())["model"]
    # With half of the merges gone, only ignore_merges reaches the later tokens.
    merges = [tuple(merge.split(" ")) for merge in model["merges"][::2]]
    tokenizer = Tokenizer(models.BPE(model["vocab"], merges, ignore_merges=True))
    tokenizer.pre_tokenizer = split_then_bytes(LLAMA3_WORDS)
    tokenizer.add_special_tokens(["<s>"])
    start = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", tokenizer.token_to_id("<s>"))])
    tokenizer.post_processor = processors.Sequence([processors.ByteLevel(), start])
    compare_built(tokenizer, tmp_path)


def llama2_style(byte_tokens=range(256), fuse_unk=True):
    """As in a file converted from SentencePiece, every way to make a token of two others is a merge."""
    trained = Tokenizer(models.BPE())
    trained.pre_tokenizer = pre.Metaspace(split=False)
    trainer = trainers.BpeTrainer(vocab_size=600, limit_alphabet=90, max_token_length=16, show_progress=False)
    trained.train_from_iterator(AWKWARD, trainer)
    words = sorted(trained.get_vocab())
    random.Random(0).shuffle(words)
    names = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in byte_tokens), *words]
    vocab = {name: number for number, name in enumerate(dict.fromkeys(names))}
    halves = [(word[:cut], word[cut:]) for word in words for cut in range(1, len(word))]
    merges = [pair for pair in halves if pair[0] in vocab and pair[1] in vocab]
    tokenizer = Tokenizer(models.BPE(vocab, merges, unk_token="<unk>", fuse_unk=fuse_unk, byte_fallback=True))
    tokenizer.add_special_tokens(["<unk>", "<s>", AddedToken("</s>", normalized=True)])
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    return tokenizer


@pytest.mark.parametrize(("byte_tokens", "fuse_unk"), [(256, True), (0xE0, True), (0xE0, False)])
def test_llama2_style_with_normalizers(byte_tokens, fuse_unk, tmp_path):
    tokenizer = llama2_style(range(byte_tokens), fuse_unk)
    tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    pieces = compare_built(tokenizer, tmp_path)
    assert [pieces[tokenizer.token_to_id(name)] for name in ("▁", "<0xC3>")] == [b" ", b"\xc3"]


@pytest.mark.parametrize(("scheme", "split"), [("first", False), ("always", True), ("never", True)])
def test_llama2_style_with_metaspace(scheme, split, tmp_path):
    tokenizer = llama2_style()
    tokenizer.pre_tokenizer = pre.Metaspace(prepend_scheme=scheme, split=split)
    compare_built(tokenizer, tmp_path)


@pytest.mark.parametrize(
    "steps",
    [
        [pre.Digits(individual_digits=False), pre.ByteLevel(add_prefix_space=True)],
        [pre.Split(Regex(r"\d*|(?<=a)."), "isolated", invert=True), pre.ByteLevel(use_regex=False)],
        [pre.Split(Regex(r".{1,3}"), "isolated"), pre.ByteLevel(use_regex=False)],
    ],
)
def test_other_pre_tokenizers(steps, tmp_path):
    tokenizer = load(GPT2)
    tokenizer.pre_tokenizer = pre.Sequence(steps)
    compare_built(tokenizer, tmp_path)


@pytest.mark.parametrize("name", [GPT2, BERT])
def test_options_of_added_tokens(name, tmp_path):
    tokenizer = load(name)
    tokenizer.normalizer = normalizers.BertNormalizer(clean_text=name == BERT, lowercase=True)
    added = [
        AddedToken("<left>", lstrip=True, normalized=False),
        AddedToken("<right>", rstrip=True, normalized=False),
        AddedToken("<Both>", lstrip=True, rstrip=True, normalized=True),
        AddedToken("ing", single_word=True, normalized=False),
        AddedToken("Caf\xe9", single_word=True, normalized=True),
        AddedToken("<le", normalized=False),
        AddedToken("ft><", normalized=False),
        AddedToken("\n\n", normalized=False),
    ]
    tokenizer.add_tokens(added)
    compare_built(tokenizer, tmp_path, [token.content for token in added] + ["<BOTH>", "CAFE", "_"])


@pytest.mark.skipif(not WIKITEXT.exists(), reason="there is no ../shared folder")
@pytest.mark.parametrize(("name", "count"), [(GPT2, 286_221), (SMOLLM2, 303_415), (BERT, None)])
def test_wikitext(name, count):
    text = WIKITEXT.read_bytes().decode()
    found = print_tokens(download(name), [text])["plain"][0]
    assert found == load(name).encode(text, add_special_tokens=False).ids
    assert count in (None, len(found))
