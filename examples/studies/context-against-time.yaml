# Is it more context that helps, or more time? Each has two levels, so that they can be told apart, under three prompts.
name: context-against-time
tasks: [../toolchains/*]
models:
  q64:
    { engine: llama, id: Qwen3.6-27B-IQ4_XS.gguf, context: 65536, maxOutput: 16384, labels: { window: 64k } }
  q128:
    {
      engine: llama,
      id: Qwen3.6-27B-IQ4_XS.gguf,
      context: 131072,
      maxOutput: 16384,
      labels: { window: 128k },
    }
agents:
  opencode: { kind: opencode }
limits: { wall: 20m, turns: 300 }
variants:
  spec: { labels: { prompt: spec, time: 20m } }
  spec-long: { limits: &long { wall: 80m }, labels: { prompt: spec, time: 80m } }
  tdd: { promptSuffix: &tdd Write the tests first., labels: { prompt: tdd, time: 20m } }
  tdd-long: { promptSuffix: *tdd, limits: *long, labels: { prompt: tdd, time: 80m } }
  guided: { feedbackTurns: 1, labels: { prompt: guided, time: 20m } }
  guided-long: { feedbackTurns: 1, limits: *long, labels: { prompt: guided, time: 80m } }
repetitions: 3
