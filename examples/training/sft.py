"""Supervised fine-tuning on the output of `comfy-arena export --format chat`."""

import argparse
import json

import torch
from datasets import Dataset
from trl import SFTConfig, SFTTrainer

from common import load_tokenizer

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("conversations")
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--out", default="sft-model")
parser.add_argument("--learning-rate", type=float, default=2e-4)
args = parser.parse_args()
tokenizer = load_tokenizer(args.model)


def tokenize(line: str) -> dict[str, list[int]]:
    """Done here, since a table of conversations would give every call the arguments of all the others."""
    chat = json.loads(line)
    tokens = tokenizer.apply_chat_template(chat["messages"], tools=chat["tools"], return_assistant_tokens_mask=True)
    ids, own = tokens["input_ids"], tokens["assistant_masks"]
    if not any(own):
        raise SystemExit("This chat template does not mark the model's replies with {% generation %}.")
    return {"input_ids": ids, "labels": [token if keep else -100 for token, keep in zip(ids, own)]}


with open(args.conversations, encoding="utf-8") as lines:
    dataset = Dataset.from_list([tokenize(line) for line in lines])

config = SFTConfig(
    output_dir=args.out,
    num_train_epochs=1,
    per_device_train_batch_size=1,
    learning_rate=args.learning_rate,
    warmup_steps=5,
    max_length=None,
    bf16=torch.cuda.is_available(),
    activation_checkpointing=False,
    model_init_kwargs={"dtype": torch.float32},
    save_strategy="no",
    report_to="none",
)
trainer = SFTTrainer(args.model, config, train_dataset=dataset, processing_class=tokenizer)
trainer.train()
trainer.save_model()
