"""From a target error to the jobs that reach it, and what a job will cost."""
