"""The energy of distilgpt2, by token and by layer. It needs torch and transformers."""

import joulemark
import joulemark.torch
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

NAME = "distilbert/distilgpt2"

device = "cuda" if torch.cuda.is_available() else "cpu"
tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModelForCausalLM.from_pretrained(NAME).to(device).eval()
prompt = tokenizer("The energy that a program uses depends on", return_tensors="pt").to(device)
torch.set_grad_enabled(False)
model(**prompt)  # the first call is slow
if device == "cuda":
    joulemark.synchronise()

# By token.
for _ in range(5):
    with joulemark.region("read the prompt"):
        model(**prompt)
        joulemark.work("prompt token", prompt.input_ids.numel())
    with joulemark.region("generate"):
        output = model.generate(**prompt, max_new_tokens=16, pad_token_id=tokenizer.eos_token_id)
        joulemark.work("token", output.numel() - prompt.input_ids.numel())
joulemark.report()
print("generating takes", joulemark.result()["generate"].per_unit["token"].joules)

# By layer, as it runs.
joulemark.reset()
with joulemark.torch.mark(model, depth=2):
    for _ in range(20):
        model(**prompt)
joulemark.report()

# By layer, each on its own.
joulemark.synchronise(False)
print(joulemark.torch.bench_layers(model, prompt, depth=2))
