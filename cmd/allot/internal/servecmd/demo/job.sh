# Pretends to work for $1 seconds and exits with $2. A later attempt resumes from the last step.
saved=$ALLOT_CHECKPOINT_DIR/step.$ALLOT_NODE_RANK
step=$(cat "$saved" 2>/dev/null)
steps=$(($1 / 2))
trap 'echo "saved at step $step"; exit 143' TERM
echo "attempt $ALLOT_ATTEMPT on GPUs $CUDA_VISIBLE_DEVICES of $ALLOT_NODE, from step ${step:=0}"
while [ "$step" -lt "$steps" ]; do
  sleep 2 &
  wait $! || continue
  step=$((step + 1))
  echo "$step" >"$saved"
  echo "$step/$steps" >"$ALLOT_PROGRESS_FILE"
  echo "step $step of $steps, loss 0.$((100 + 800 / step))"
done
rm -f "$saved"
[ "$2" = 0 ] || echo "the loss is NaN (on purpose: some demo jobs fail)" >&2
exit "$2"
