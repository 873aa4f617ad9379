#!/bin/sh
# A stand-in for training: it takes a step a second, saves when told to stop, and resumes from there.
steps=${1:-10}
saved=$ALLOT_CHECKPOINT_DIR/step-$ALLOT_NODE_RANK
step=$(cat "$saved" 2> /dev/null || echo 0)
trap 'echo $step > "$saved"; echo "saved at step $step"; exit 143' TERM

echo "attempt $ALLOT_ATTEMPT, node $ALLOT_NODE_RANK of $ALLOT_NODE_COUNT, from step $step"
while [ "$step" -lt "$steps" ]; do
	sleep 1
	step=$((step + 1))
	echo "$step/$steps" > "$ALLOT_PROGRESS_FILE"
	echo "step $step"
done
