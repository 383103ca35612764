"""Lets GPT-2 continue a prompt: clean, with faults, and with the same faults under protection."""

from transformers import AutoModelForCausalLM, AutoTokenizer

import abft_explorer

tokenizer = AutoTokenizer.from_pretrained("openai-community/gpt2")
model = AutoModelForCausalLM.from_pretrained("openai-community/gpt2")
prompt = tokenizer("A cosmic ray struck the computer, and", return_tensors="pt")
calibration = tokenizer(
    "The river rises in the hills north of the town. In 1887 a flood took the old bridge, and the council "
    'built a new one of iron. "It will stand for 200 years," said the mayor, who was nearly right.',
    return_tensors="pt",
)


def continuation() -> str:
    tokens = model.generate(**prompt, max_new_tokens=20, do_sample=False, pad_token_id=tokenizer.eos_token_id)
    return repr(tokenizer.decode(tokens[0]))


print("clean:  ", continuation())
for method in ("none", "guarded"):
    with abft_explorer.inject(model, calibration, ber=3e-9, method=method) as run:
        print(f"{method}:".ljust(8), continuation())
    print("         {flips} flips, at an overhead of {overhead:.1%}".format(**run.totals()))
