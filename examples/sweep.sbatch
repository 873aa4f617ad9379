#!/bin/bash
#SBATCH --job-name=sweep
#SBATCH --partition=gpu
#SBATCH --gres=gpu:2
#SBATCH --time=01:30:00
#SBATCH --array=1-3%2

rates=(0 0.1 0.01 0.001)
echo "$SLURM_JOB_NAME: task $SLURM_ARRAY_TASK_ID of $SLURM_ARRAY_JOB_ID tries ${rates[SLURM_ARRAY_TASK_ID]} on $SLURM_GPUS_ON_NODE GPUs" "$@"
