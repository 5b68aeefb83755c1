apiVersion: v2
name: trialfarm
description: A benchmark farm for coding agents on local models
version: 0.2.0
appVersion: 0.2.0
kubeVersion: '>=1.33.0-0'
