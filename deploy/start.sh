#!/usr/bin/env bash
# Starts Ray on a node: `start.sh head`, or `start.sh worker HEAD_IP`.
set -euo pipefail
export PATH="$HOME/counterplay-venv/bin:$PATH"
# Ray posts one report even with usage statistics off.
export RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:0
export RAY_worker_niceness=0
ulimit -n "$(ulimit -Hn)"

# The address at which this node was reached is the one that the others can reach too.
read -r _ _ address _ <<< "$SSH_CONNECTION"
options=(--node-ip-address "$address" --disable-usage-stats)
if [ -f ~/.counterplay-labels ]; then
  options+=(--labels "$(cat ~/.counterplay-labels)")
fi

ray stop
if [ "$1" = head ]; then
  # With a list of machines, the default autoscaler starts only some workers, and stale state hides others.
  export RAY_enable_autoscaler_v2=0
  rm -f "${RAY_TMPDIR:-${TMPDIR:-/tmp}}"/ray/cluster-*.state
  ray start --head --port 6379 --include-dashboard=false --autoscaling-config ~/ray_bootstrap_config.yaml "${options[@]}"
else
  ray start --address "$2:6379" "${options[@]}"
fi
