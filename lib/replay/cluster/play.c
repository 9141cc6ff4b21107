#include "replay/cluster/play.h"

#include "replay/cluster/job.h"

struct play *play_new(struct label id)
{
	struct play *play = xcalloc(1, sizeof(*play) + id.length);

	memcpy(play->id_text, id.json, id.length);
	play->id = (struct label){ .json = play->id_text, .length = id.length };
	play->start_ns = UNSET;
	return play;
}

void play_add(struct play *play, struct job *job)
{
	job->play = play;
	job->turn = (int64_t)play->jobs.count;
	VECTOR_PUSH(play->jobs, job);
}

struct job *play_opener(const struct play *play)
{
	struct job *opener = NULL;

	for (size_t i = 0; i < play->jobs.count; i++) {
		struct job *job = play->jobs.items[i];

		if (!job->unmet &&
		    (!opener || job->arrival_ns < opener->arrival_ns))
			opener = job;
	}
	return opener;
}

bool play_note_end(struct play *play, const struct job *job, int64_t now_ns)
{
	play->jobs.items[job->turn] = NULL;
	play->last_end_ns = now_ns;
	if (job->visit.request.outcome != OUTCOME_COMPLETED)
		play->failed = true;
	if (job_has_failed(job))
		play->met_failure = true;
	return ++play->ended == play->jobs.count;
}

void play_describe(const struct play *play, struct result_record *result)
{
	result->play_id = play->id;
	if (play->freed + 1 < play->jobs.count || play->start_ns == UNSET)
		return;
	if (play->failed || play->ended < play->jobs.count) {
		result->play_status = PLAY_INCOMPLETE;
		return;
	}
	result->play_status = PLAY_COMPLETED;
	result->play_latency_ns = play->last_end_ns - play->start_ns;
}

void play_drop_job(struct play *play)
{
	if (++play->freed < play->jobs.count)
		return;
	free(play->jobs.items);
	free(play);
}
