# Does a model read the rules, or recall the usual ones? Each strange task has an ordinary twin.
name: ordinary-against-strange
tasks: [../rules/*]
models:
  dense-27b: { engine: llama, id: Qwen3.6-27B-IQ4_XS.gguf, context: 32768 }
  moe-35b: { engine: llama, id: Qwen3.6-35B-A3B-UD-Q4_K_XL.gguf, context: 32768 }
agents:
  pi: { kind: pi }
variants:
  thinking: {}
  not-thinking: { reasoningEffort: none }
arms:
  exclude: [{ model: moe-35b, variant: not-thinking }]
repetitions: 10
