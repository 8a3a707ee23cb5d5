"""What the scripts share: a tokenizer that speaks in tool calls, and the end of an episode."""

from pathlib import Path

from openenv import GenericEnvClient
from openenv.core.client_types import StepResult
from openenv.core.sync_client import SyncEnvClient
from transformers import AutoTokenizer, PreTrainedTokenizerBase
from trl.chat_template_utils import qwen3_template, supports_tool_calling

SCENARIOS = ["build-1", "revise-1", "repair-1"]


def load_tokenizer(model: str) -> PreTrainedTokenizerBase:
    tokenizer = AutoTokenizer.from_pretrained(model)
    if not supports_tool_calling(tokenizer):
        tokenizer.chat_template = Path(__file__).with_name("template.jinja").read_text(encoding="utf-8")
        tokenizer.response_template = qwen3_template  # reads <tool_call> tags
    return tokenizer


def connect(url: str) -> SyncEnvClient:
    return GenericEnvClient(base_url=url).sync()


def finish(env: SyncEnvClient, result: StepResult) -> StepResult:
    """An empty reply ends an episode, with the reward that it has earned so far."""
    return result if result.done else env.step({"content": ""})
