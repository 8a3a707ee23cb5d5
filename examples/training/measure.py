"""A model's pass rate and mean reward at size 1, against `comfy-arena env --split test`."""

import argparse
from statistics import fmean

from transformers import AutoModelForCausalLM
from trl.chat_template_utils import add_response_schema, parse_response

from common import SCENARIOS, connect, finish, load_tokenizer

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--env", default="http://127.0.0.1:8790")
parser.add_argument("--seeds", type=int, default=10)
parser.add_argument("--replies", type=int, default=3, help="the most that one episode gets")
args = parser.parse_args()

tokenizer = load_tokenizer(args.model)
if not tokenizer.response_template:
    add_response_schema(tokenizer)
model = AutoModelForCausalLM.from_pretrained(args.model, dtype="float32", device_map="auto")


def reply(messages: list[dict], tools: list[dict]) -> dict:
    prompt = tokenizer.apply_chat_template(messages, tools=tools, add_generation_prompt=True, return_tensors="pt")
    tokens = model.generate(**prompt.to(model.device), max_new_tokens=160, do_sample=False)[0].tolist()
    start = prompt["input_ids"].shape[1]
    return parse_response(tokenizer, tokens[start:], prefix=tokens[:start])


rewards: list[float] = []
with connect(args.env) as env:
    for seed in range(1, args.seeds + 1):
        for scenario in SCENARIOS:
            result = env.reset(scenario=scenario, seed=seed)
            messages, tools = [], result.observation["tools"]
            for _ in range(args.replies):
                messages += result.observation["messages"]
                messages.append(reply(messages, tools))
                result = env.step(messages[-1])
                if result.done:
                    break
            result = finish(env, result)
            print(scenario, seed, result.observation["verdict"], result.reward, result.observation["reason"], flush=True)
            if result.reward is not None:
                rewards.append(result.reward)

print(f"Passed {rewards.count(1)} of {len(rewards)}. Mean reward {fmean(rewards):.3f}.")
