"""Hugging Face's Trainer on a tiny GPT-2 that is built from a config. Start it with torchrun."""

import argparse
import os

import torch
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments, set_seed

WORDS = 64
LENGTH = 16


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="the Trainer's folder")
    args = parser.parse_args()

    set_seed(0)
    config = GPT2Config(
        vocab_size=WORDS,
        n_positions=LENGTH,
        n_embd=32,
        n_layer=1,
        n_head=2,
        bos_token_id=0,
        eos_token_id=0,
    )
    texts = [{"input_ids": text, "labels": text} for text in torch.randint(WORDS, (320, LENGTH))]
    on_gpus = torch.cuda.device_count() >= int(os.environ["LOCAL_WORLD_SIZE"])
    settings = TrainingArguments(
        output_dir=args.output,
        num_train_epochs=3,
        per_device_train_batch_size=8,
        gradient_accumulation_steps=2,
        use_cpu=not on_gpus,
        ddp_backend="nccl" if on_gpus else "gloo",
        ddp_find_unused_parameters=False,
        save_strategy="no",
        report_to="none",
    )
    Trainer(model=GPT2LMHeadModel(config), args=settings, train_dataset=texts).train()


if __name__ == "__main__":
    main()
