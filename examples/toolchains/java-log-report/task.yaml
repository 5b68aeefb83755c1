tags: [java, text]
toolchain: [openjdk=21, maven=3.9]
# Maven fetches some of its plugins' parts only when it runs a test, so this runs one, which fails.
setup: mvn --batch-mode test -Dmaven.test.failure.ignore && rm -r target
submit: ['src/main/**']
protected: ['src/test/**', pom.xml]
checks:
  - name: hidden
    run: mvn --batch-mode --quiet test
    report: { format: junit, path: target/surefire-reports/TEST-logs.HiddenReportTest.xml }
