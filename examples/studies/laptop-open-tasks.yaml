# What can a laptop build from a prompt alone? Its own tests grade each project, so the blind review says more.
name: laptop-open-tasks
tasks: [../kinds/open-*]
models:
  moe-35b:
    engine: llama
    id: Qwen3.6-35B-A3B-UD-Q4_K_XL.gguf
    context: 65536
    maxOutput: 16384
    sampler: { temperature: 0.6, top_p: 0.95, top_k: 20 }
agents:
  pi: { kind: pi }
  opencode: { kind: opencode }
repetitions: 3
limits: { wall: 4h, turns: 400 }
review:
  agent: opencode
  model: { engine: llama, id: Qwen3.6-27B-IQ4_XS.gguf, context: 65536 }
  limits: { wall: 1h }
