# Counts to 30, and carries on from its last number when it is stopped and resumed.
name: count
gpus: 2
time_limit: 10m
checkpoint: true
command:
  - sh
  - -c
  - |
    saved=$ALLOT_CHECKPOINT_DIR/count
    i=$(cat "$saved" 2>/dev/null || echo 0)
    trap 'echo $i > "$saved"; exit' TERM
    while [ "$i" -lt 30 ]; do i=$((i + 1)); echo "$i"; sleep 1; done
