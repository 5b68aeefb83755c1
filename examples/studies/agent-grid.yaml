# Which agent gets work out of which small model? Each cell has 30 trials, and a tier.
name: agent-grid
tasks: [../tasks/*]
models:
  qwen3-coder-30b: { engine: ollama, id: 'qwen3-coder:30b', context: 65536 }
  qwen2.5-coder-7b:
    { engine: ollama, id: 'qwen2.5-coder:7b', context: 32768, auxiliary: &shim { id: 'llama3.2:3b' } }
  qwen2.5-coder-14b: { engine: ollama, id: 'qwen2.5-coder:14b', context: 32768, auxiliary: *shim }
  qwen3-8b: { engine: ollama, id: 'qwen3:8b', context: 32768 }
  gpt-oss-20b: { engine: ollama, id: 'gpt-oss:20b', context: 65536 }
  devstral-24b: { engine: ollama, id: 'devstral:24b', context: 65536 }
  llama3.1-8b: { engine: ollama, id: 'llama3.1:8b', context: 65536 }
agents:
  pi: { kind: pi }
  goose: { kind: goose }
  goose-toolshim: { kind: goose, toolshim: true }
  opencode: { kind: opencode }
  hermes: { kind: hermes }
  polyglot: { kind: polyglot }
arms:
  # The toolshim is for the models that write their calls as text. Hermes refuses a context under 64,000 tokens.
  include:
    - { agent: pi }
    - { agent: goose }
    - { agent: opencode }
    - { agent: polyglot }
    - { agent: goose-toolshim, model: qwen2.5-coder-7b }
    - { agent: goose-toolshim, model: qwen2.5-coder-14b }
    - { agent: hermes }
  exclude:
    - { agent: hermes, model: qwen2.5-coder-7b }
    - { agent: hermes, model: qwen2.5-coder-14b }
    - { agent: hermes, model: qwen3-8b }
repetitions: 5
limits: { wall: 10m, turns: 50 }
tiers:
  - { name: reliable, atLeast: 26/30 }
  - { name: sometimes, atLeast: 12/30 }
  - { name: fails, atLeast: 0 }
