"""GRPO with the rewards of `comfy-arena env`, through TRL's environment_factory."""

import argparse
from collections.abc import Callable
from typing import Any

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from common import SCENARIOS, connect, finish, load_tokenizer

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="sft-model")
parser.add_argument("--env", default="http://127.0.0.1:8789")
parser.add_argument("--out", default="grpo-model")
parser.add_argument("--steps", type=int, default=3)
args = parser.parse_args()

with connect(args.env) as env:
    tasks = [{"scenario": SCENARIOS[step % len(SCENARIOS)], "seed": 1000 + step} for step in range(args.steps)]
    openings = [env.reset(**task).observation for task in tasks]
tools = openings[0]["tools"]
dataset = Dataset.from_list([{**task, "prompt": opening["messages"]} for task, opening in zip(tasks, openings)])


class Arena:
    """One rollout. TRL offers each public method as a tool, and those are added below."""

    def reset(self, scenario: str, seed: int, **_: Any) -> None:
        self.env = connect(args.env)
        self.result = self.env.reset(scenario=scenario, seed=seed)

    def _step(self, reply: dict[str, Any]) -> str:
        if not self.result.done:
            self.result = self.env.step(reply)
        return "\n".join(message["content"] for message in self.result.observation["messages"])

    def _reward(self, last: dict[str, Any]) -> float | None:
        """None for an ERROR, which is not the model's doing."""
        with self.env:
            self._step({"content": last["content"] if last["role"] == "assistant" else ""})
            return finish(self.env, self.result).reward


def method(name: str) -> Callable[..., str]:
    def call(self: Arena, /, **arguments: Any) -> str:
        return self._step({"tool_calls": [{"function": {"name": name, "arguments": arguments}}]})

    call.__name__ = name
    return call


for tool in tools:
    setattr(Arena, tool["function"]["name"], method(tool["function"]["name"]))


def arena(completions: list[list[dict[str, Any]]], environments: list[Arena], **_: Any) -> list[float | None]:
    return [rollout._reward(messages[-1]) for rollout, messages in zip(environments, completions)]


config = GRPOConfig(
    output_dir=args.out,
    max_steps=args.steps,
    num_generations=4,
    per_device_train_batch_size=1,
    gradient_accumulation_steps=4,
    max_completion_length=640,
    max_tool_calling_iterations=3,
    learning_rate=1e-5,
    bf16=torch.cuda.is_available(),
    activation_checkpointing=False,
    model_init_kwargs={"dtype": torch.float32},
    logging_steps=1,
    save_strategy="no",
    report_to="none",
)
trainer = GRPOTrainer(
    args.model,
    reward_funcs=arena,
    args=config,
    train_dataset=dataset,
    processing_class=load_tokenizer(args.model),
    environment_factory=Arena,
)
# TRL would describe the tools from Python signatures. The model must see the arena's own descriptions.
trainer._env_tools[None] = tools
trainer.train()
trainer.save_model()
