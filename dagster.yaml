# For `dagster dev` in this checkout. A study folder has its own, in .dagster/.
telemetry:
  enabled: false
python_logs:
  python_log_level: INFO
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 2
