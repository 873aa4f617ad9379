// Errors of the GPUs. The file FOLDER/xids gains a line for each event: UUID XID MIG_START, where the last may be -1.
#ifndef OLD
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EVENT_XID = 8, UNCORRECTED = 1, MAX_GPUS = 256 };

// Only what happens after a GPU's registration is recorded: from holds the file's length at that time, plus one.
struct set { long read, from[MAX_GPUS]; };
struct event { handle device; uint64_t type, data; unsigned gpu_instance, compute_instance; };

int nvmlEventSetCreate(struct set **set) { return (*set = calloc(1, sizeof **set)) ? SUCCESS : UNKNOWN; }

int nvmlDeviceRegisterEvents(handle h, uint64_t types, struct set *set) {
	LOAD(g, h);
	struct stat file = {0};
	stat(FOLDER "/xids", &file);
	if (types & EVENT_XID && !set->from[h]) set->from[h] = file.st_size + 1;
	return SUCCESS;
}

int nvmlEventSetWait_v2(struct set *set, struct event *event, unsigned timeout_ms) {
	int status = TIMEOUT, xid, start;
	char line[128], uuid[96];
	FILE *file = fopen(FOLDER "/xids", "re");
	if (file) fseek(file, set->read, SEEK_SET);
	while (file && status == TIMEOUT && fgets(line, sizeof line, file) && strchr(line, '\n')) {
		set->read = ftell(file);
		sscanf(line, "%95s %d %d", uuid, &xid, &start);
		handle h = find(uuid);
		if (!set->from[h] || set->read < set->from[h]) continue;
		*event = (struct event){h, EVENT_XID, xid, start < 0 ? -1 : INSTANCE_ID(start), start < 0 ? -1 : 0};
		status = SUCCESS;
	}
	if (file) fclose(file);
	if (status == TIMEOUT) usleep(timeout_ms * 1000);
	return status;
}

int nvmlDeviceGetTotalEccErrors(handle h, int type, int counter, uint64_t *count) {
	LOAD(g, h);
	*count = type == UNCORRECTED ? g.uncorrected : 0;
	return SUCCESS;
}

int nvmlDeviceGetRemappedRows(handle h, unsigned *corrected, unsigned *uncorrected, unsigned *pending, unsigned *failed) {
	LOAD(g, h);
	*corrected = 0, *uncorrected = g.remap_pending, *pending = g.remap_pending, *failed = g.remap_failed;
	return g.mig ? NOT_SUPPORTED : SUCCESS;
}
#endif
