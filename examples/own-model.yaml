# The quickstart's tasks against a model of your own. Change the two marked lines.
name: own-model
tasks: [./tasks/*]
models:
  mine:
    engine: llama # change: llama or ollama, as named in the home's node.yaml
    id: /path/to/model.gguf # change: a GGUF file for llama, or a model's name for ollama
    context: 32768
    maxOutput: 8192
agents:
  opencode: { kind: opencode, version: 1.19.5 }
limits: { wall: 20m, turns: 100 }
tiers:
  - { name: reliable, atLeast: 5/6 }
  - { name: sometimes, atLeast: 2/6 }
  - { name: fails, atLeast: 0 }
