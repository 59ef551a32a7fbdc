#!/usr/bin/env bash
# Submits a run to Slurm as a job array, and a job that merges it. docs/long-runs.md has the rest.
#
#   submit.sh SHARDS OUT TARGET... [OPTION OF run...] [-- OPTION OF merge...]
#
# MXCONFORM names the program. SHARD_SBATCH and MERGE_SBATCH hold options for the two sbatch calls.
# The same command again goes on from where the shards stopped.
set -euo pipefail

refuse() {
  echo "submit.sh: $1" >&2
  exit 2
}

(($# >= 3)) || refuse "usage: submit.sh SHARDS OUT TARGET... [OPTION OF run...] [-- OPTION OF merge...]"
[[ $1 =~ ^[1-9][0-9]{0,4}$ ]] || refuse "SHARDS is a number from 1 to 99999, not '$1'"
shards=$1
out=$(realpath -m -- "$2")
shift 2
run_options=()
while (($# > 0)) && [[ $1 != -- ]]; do
  case ${1%%=*} in
    --baseline | --update-baseline | --require) refuse "$1 is an option of merge: put it after --" ;;
    --shard | --resume | --out | --jobs) refuse "$1 is set by this script" ;;
  esac
  run_options+=("$1")
  shift
done
merge_options=("${@:2}")
program=$(type -P -- "${MXCONFORM:-mxconform}") || refuse "put mxconform on PATH, or set MXCONFORM"
program=$(realpath -- "$program")
read -ra shard_sbatch <<<"${SHARD_SBATCH:-}"
read -ra merge_sbatch <<<"${MERGE_SBATCH:-}"

mkdir -p "$out"/{logs,shards,merged}
# An earlier submission's results must not pass for this one's, even if no job of it ever starts.
find "$out"/{shards,merged} -type f \( -name result.json -o -name report.html -o -name junit.xml \
  -o -name summary.md -o -name index.html -o -name index.json \) -print0 |
  xargs -0 -I{} mv -f -- {} {}.old

# submit LOG COMMAND [OPTION OF sbatch...] prints the job's number.
submit() {
  printf '#!/usr/bin/env bash\nexec %s\n' "$2" |
    sbatch --parsable --requeue --open-mode=append --output="${out//%/%%}/logs/$1" "${@:3}" |
    cut -d ';' -f 1
}

# With --resume, a task that is requeued or submitted again repeats no finished slice.
task='"$SLURM_ARRAY_TASK_ID"'
array=$(submit 'shard-%a.log' \
  "${program@Q} run ${run_options[*]@Q} --resume --jobs \"\$SLURM_CPUS_ON_NODE\" \
    --shard $task/$shards --out ${out@Q}/shards/$task" \
  --job-name=mxconform --nodes=1 --array="0-$((shards - 1))" "${shard_sbatch[@]}")
echo "Shards: job array $array"

# Not afterok: a shard that finds a fault exits 1, and the merge must name one that was lost.
merge=$(submit merge.log \
  "${program@Q} merge ${out@Q}/shards/* --out ${out@Q}/merged ${merge_options[*]@Q}" \
  --job-name=mxconform-merge --nodes=1 --dependency="afterany:$array" "${merge_sbatch[@]}")
echo "Merge: job $merge, into $out/merged"
