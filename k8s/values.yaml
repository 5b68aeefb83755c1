# trialfarm.yaml is the chart with these values. `npm test -- test/chart.test.ts -u` writes it anew.
existingSecret: trialfarm
api:
  tlsSecret: trialfarm-tls
monitoring:
  dashboard: false
