# Real opencode against two scripted models, which replay scripts/good.yaml and scripts/flawed.yaml.
name: quickstart-scripted
tasks: [./tasks/*]
models:
  good: { engine: scripted, id: good, context: 65536 }
  flawed: { engine: scripted, id: flawed, context: 65536 }
agents:
  opencode: { kind: opencode, version: 1.19.5 }
limits: { wall: 3m, turns: 20 }
tiers:
  - { name: reliable, atLeast: 5/6 }
  - { name: sometimes, atLeast: 2/6 }
  - { name: fails, atLeast: 0 }
