name: Comfy Arena
description: Can this LLM really drive ComfyUI? Runs server-verified tasks, and uploads a signed record.
branding:
  icon: award
  color: purple

runs:
  using: node24
  main: action/launch.js
  post: action/post.js

inputs:
  # The flags of `comfy-arena run`, as `npm run settings` writes them. They declare no default, so that their variables work too.
  models:
    description: "Models to run. Default: those installed of gemma4:e4b, gemma4:e2b, qwen3:8b, qwen3:4b and llama3.1:8b."
  suite:
    description: "The suite to play (NAME[@VERSION], FOLDER). Default: the baseline's, else the results folder's, else the newest ladder."
  split:
    description: "Which of the suite's tasks to draw (train, test). Default: test, but train for env."
  api:
    description: "The provider's dialect (ollama, openai, responses). Default: ollama."
  base-url:
    description: "The provider's address. Default: OLLAMA_HOST, else the local Ollama."
  stream:
    description: "Whether to ask for replies as streams (true, false). Default: true."
  tier:
    description: "A label that boards can be filtered by. Default: local for a provider on your own network, hosted for any other, and agent with --agent."
  out:
    description: "The results folder. Default: arena-results."
  comfyui:
    description: "The ComfyUI server (URL, sandbox). Default: http://127.0.0.1:8188."
  checkpoint:
    description: "The checkpoint to render with. Default: the server's first."
  registry-url:
    description: "The node registry (URL, sandbox). Default: the Comfy Registry, or the sandbox's own."
  tools:
    description: "The tool surface (builtin, direct, comfyui-mcp, PROFILE). Default: the baseline's, else the results folder's, else direct."
  allow-nodes:
    description: "More node classes that graphs may use, such as custom ones."
  agent:
    description: "A program to play in place of the arena's own loop; --models then names its rows."
  agent-env:
    description: "The names of the variables that the agent program gets."
  mcp-path:
    description: "Where comfyui-mcp is installed. Default: the current folder."
  scenarios:
    description: "Scenarios to run. Default: all."
  trials:
    description: "Trials for each model. Default: 1."
  seed:
    description: "The first trial's seed. Default: the results folder's next."
  concurrency:
    description: "Trials to run at once, for hosted models. Default: 1."
  max-rounds:
    description: "Replies that a model gets for one task, or for one turn of it. Default: the suite's, which is 22 for the ladder and 30 for the others."
  scenario-timeout-ms:
    description: "A model's own time for one task, or for one turn of it. Default: the suite's, which is 360000 for the ladder and 600000 for the others."
  wait-timeout-ms:
    description: "The longest wait for one render, for other people's jobs or for a model to load. Default: 600000."
  max-cost:
    description: "Stop once the provider reports this much spent."
  max-tokens:
    description: "Stop once this many tokens are spent."
  context:
    description: "Ollama's context window. Default: 16384."
  temperature:
    description: "Sampling temperature. Default: 0."
  max-output-tokens:
    description: "The longest reply. Default: 4096."
  extra:
    description: "More fields for every request to the provider."
  min-score:
    description: "Fail if a model's mean total is lower."
  compare:
    description: "Play this results folder's seeds, and fail if a scenario has dropped."
  resume:
    description: "Finish the folder's unfinished trials, and retry their ERRORs. True or false."
  # The end of what `npm run settings` writes.
  api-key:
    description: The provider's key. Pass it from a secret.
  comfyui-headers:
    description: "For a ComfyUI behind a login, the headers to send it, as lines of `Name: value`. Pass them from a secret."
  hub:
    description: The hub's URL. Without it, the signed records stay in the results folder.
  hub-token:
    description: The hub operator's token, in place of GitHub's OIDC token. Uploads are then not attested.
  share-suite:
    description: The suite folders that anybody may read, by name. Any other's records are not uploaded, and its results stay out of the comment, and out of a public repository's summary and log.
  comment:
    description: Keep one comment on the pull request up to date (true or false).
    default: "true"
  github-token:
    description: The token for that comment, and for the community modes.
    default: ${{ github.token }}
  mode:
    description: One of run, doctor (check a set-up, or an MCP server with no model or key), submit (upload a folder), merge (join folders, then gate and upload), smoke-panel, and community-check, community-comment and community-publish (for records sent as pull requests).
    default: run
  from:
    description: For merge, the folders that hold the results to bring together, one on each line.

outputs:
  results-folder:
    description: The results folder's full path.
  top-model:
    description: The best-ranked model of this step.
  top-score:
    description: Its mean total.
  submission-urls:
    description: The uploaded records' pages on the hub, as a JSON array.
  badge-markdown:
    description: Markdown for the top model's badge, pinned to your own trials of your newest weights with its name.
  gate:
    description: With min-score or compare, one of pass, fail and inconclusive.
