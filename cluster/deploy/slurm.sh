#!/usr/bin/env bash
# One flywill command on a Ray cluster of this allocation, in the environment that submits it:
#   sbatch cluster/deploy/slurm.sh train --preset paper --out runs/diayn
# Add --gpus-per-node=1 for a GPU learner. A job that is requeued or submitted again resumes.
#SBATCH --job-name=flywill
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --mem-per-cpu=2G
#SBATCH --time=24:00:00
#SBATCH --exclusive
#SBATCH --requeue
set -euo pipefail

mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
port=${FLYWILL_PORT:-6379}
RAY_AUTH_TOKEN=$(python -c "import secrets; print(secrets.token_hex(32))")
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0 RAY_ADDRESS=${nodes[0]}:$port

steps=()
trap 'kill "${steps[@]}" 2>/dev/null || true' EXIT
start_ray_on() {
  srun --nodes=1 --ntasks=1 --nodelist="$1" --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    env -u RAY_ADDRESS ray start --block --num-cpus="$SLURM_CPUS_PER_TASK" "${@:2}" &
  steps+=($!)
}
wait_for_nodes() {
  timeout 600 python - "$1" <<'PYTHON'
import sys, time, ray
while True:
    try:
        ray.init()
        break
    except ConnectionError:
        time.sleep(2)
while len(ray.nodes()) < int(sys.argv[1]):
    time.sleep(1)
PYTHON
}

# This script runs on the first node, which is the head.
start_ray_on "${nodes[0]}" --head --port="$port" --dashboard-host=127.0.0.1
wait_for_nodes 1
for node in "${nodes[@]:1}"; do
  start_ray_on "$node" --address="$RAY_ADDRESS"
done
wait_for_nodes "${#nodes[@]}"
python -m flywill "$@"
