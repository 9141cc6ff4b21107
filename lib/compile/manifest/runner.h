/*
 * A runner is a command that runs another in a container or on a cluster:
 * `docker run` and its like, Apptainer, or Slurm's srun. This module reads a
 * runner's own options, and the #SBATCH lines of a Slurm job.
 */
#ifndef COMPILE_MANIFEST_RUNNER_H
#define COMPILE_MANIFEST_RUNNER_H

#include "compile/manifest/container.h"

/* Returns whether a runner's command starts at this word of a list. */
bool runner_is(const struct word *words);

/*
 * Fills in the container that such a command starts. scope has the variables of
 * the runner itself. The JSON array notes gets a warning for what is left out.
 */
void runner_read(struct container *container, const struct word *words,
		 const struct scope *scope, json_t *notes);

/*
 * Exports what Slurm would tell a job's first task, such as SLURM_NNODES, if
 * the script has #SBATCH lines.
 */
void runner_read_job(struct scope *scope, const char *script, json_t *notes);

/*
 * Returns how many GPUs a list such as "0,1" names. Returns 0 if the list is
 * absent, empty, "all", or cannot be known.
 */
int64_t runner_count_devices(struct word list);

#endif
