// MIG as on an H100 of 80 GB. Each GPU instance is a file FOLDER/mig.UUID.START, so it outlasts the process that made it.
// That holds the profile's name, and the slices of its compute instance or 0. The stub has no room for a second one.
#ifndef OLD
enum { MEMORY_SLICES = 8, COMPUTE_SLICES = 7, PROFILES = 10 };

// They are indexed by NVML_GPU_INSTANCE_PROFILE_*, which is not their id. starts has a bit for each.
static const struct profile { const char *name; unsigned id, compute, size, most, starts; } profiles[PROFILES] = {
	[0] = {"1g.10gb", 19, 1, 1, 7, 0x7f},    [1] = {"2g.20gb", 14, 2, 2, 3, 0x15}, [2] = {"3g.40gb", 9, 3, 4, 2, 0x11},
	[3] = {"4g.40gb", 5, 4, 4, 1, 0x01},     [4] = {"7g.80gb", 0, 7, 8, 1, 0x01},
	[7] = {"1g.10gb+me", 20, 1, 1, 1, 0x7f}, [9] = {"1g.20gb", 15, 1, 2, 4, 0x55},
};
// The slices of each NVML_COMPUTE_INSTANCE_PROFILE_*. The last, 7_SLICE_NVL, is listed but cannot be created.
enum { COMPUTE_PROFILES = 9, NVL = 8 };
static const unsigned compute_profiles[COMPUTE_PROFILES] = {1, 2, 3, 4, 7, [NVL] = 7};

struct instance { const struct profile *profile; unsigned compute; char path[1024]; };

static int find_instance(const struct gpu *g, int start, struct instance *i) {
	char name[32] = "";
	*i = (struct instance){0};
	snprintf(i->path, sizeof i->path, "%s/mig.%s.%d", FOLDER, g->uuid, start);
	FILE *file = fopen(i->path, "re");
	if (!file) return 0;
	if (fscanf(file, "%31s %u", name, &i->compute) == 2)
		for (int p = 0; p < PROFILES; p++)
			if (profiles[p].name && strcmp(profiles[p].name, name) == 0) i->profile = &profiles[p];
	fclose(file);
	return i->profile != NULL;
}

static int save_instance(const struct instance *i) {
	FILE *file = fopen(FOLDER "/new", "we");
	if (!file) return UNKNOWN;
	fprintf(file, "%s %u\n", i->profile->name, i->compute);
	return fclose(file) == 0 && rename(FOLDER "/new", i->path) == 0 ? SUCCESS : UNKNOWN;
}

static const struct profile *profile_by_id(unsigned id) {
	for (int p = 0; p < PROFILES; p++)
		if (profiles[p].name && profiles[p].id == id) return &profiles[p];
	return NULL;
}

#define LOAD_MIG(g, h) LOAD(g, h); if (!g.mig) return NOT_SUPPORTED
#define LOAD_PROFILE(p, id) const struct profile *p = profile_by_id(id); if (!p) return INVALID_ARGUMENT
#define LOAD_INSTANCE(g, i, h) LOAD_MIG(g, h); struct instance i; if (!find_instance(&g, START(h), &i)) return INVALID_ARGUMENT

struct profile_info { unsigned version, id, p2p, slices, instances, multiprocessors, engines[5]; uint64_t memory; char name[96]; };

int nvmlDeviceGetGpuInstanceProfileInfoV(handle h, unsigned index, struct profile_info *info) {
	LOAD_MIG(g, h);
	if (info->version != (sizeof *info | 2 << 24)) return INVALID_ARGUMENT;
	if (index >= PROFILES) return INVALID_ARGUMENT;
	const struct profile *p = &profiles[index];
	if (!p->name) return NOT_SUPPORTED;
	*info = (struct profile_info){info->version, p->id, 0, p->compute, p->most, 16 * p->compute, .memory = p->size * 9984};
	snprintf(info->name, sizeof info->name, "MIG %s", p->name);
	return SUCCESS;
}

struct placement { unsigned start, size; };

int nvmlDeviceGetGpuInstancePossiblePlacements_v2(handle h, unsigned id, struct placement *placements, unsigned *count) {
	LOAD_PROFILE(p, id);
	*count = 0;
	for (unsigned start = 0; start < MEMORY_SLICES; start++)
		if (p->starts >> start & 1 && ++*count && placements) placements[*count - 1] = (struct placement){start, p->size};
	return SUCCESS;
}

int nvmlDeviceGetGpuInstances(handle h, unsigned id, handle *instances, unsigned *count) {
	LOAD_MIG(g, h);
	LOAD_PROFILE(p, id);
	struct instance i;
	*count = 0;
	for (int start = 0; start < MEMORY_SLICES; start++)
		if (find_instance(&g, start, &i) && i.profile == p) instances[(*count)++] = PART(h, start);
	return SUCCESS;
}

int nvmlDeviceCreateGpuInstanceWithPlacement(handle h, unsigned id, const struct placement *at, handle *made) {
	LOAD_MIG(g, h);
	LOAD_PROFILE(p, id);
	if (g.locked) return NO_PERMISSION;
	if (at->start >= MEMORY_SLICES || !(p->starts >> at->start & 1) || at->size != p->size) return INVALID_ARGUMENT;
	struct instance i;
	unsigned compute = p->compute, alike = 1;
	for (int start = 0; start < MEMORY_SLICES; start++) {
		if (!find_instance(&g, start, &i)) continue;
		if (start < at->start + at->size && at->start < start + i.profile->size) return INSUFFICIENT_RESOURCES;
		compute += i.profile->compute, alike += i.profile == p;
	}
	if (compute > COMPUTE_SLICES || alike > p->most) return INSUFFICIENT_RESOURCES;
	find_instance(&g, at->start, &i);
	i.profile = p, *made = PART(h, at->start);
	return save_instance(&i);
}

struct instance_info { handle device; unsigned id, profile; struct placement placement; };

int nvmlGpuInstanceGetInfo(handle h, struct instance_info *info) {
	LOAD_INSTANCE(g, i, h);
	*info = (struct instance_info){PARENT(h), INSTANCE_ID(START(h)), i.profile->id, {START(h), i.profile->size}};
	return SUCCESS;
}

int nvmlGpuInstanceDestroy(handle h) {
	LOAD_INSTANCE(g, i, h);
	return g.locked ? NO_PERMISSION : i.compute ? IN_USE : unlink(i.path) == 0 ? SUCCESS : UNKNOWN;
}

struct compute_info { unsigned id, slices, instances, multiprocessors, engines[5]; };

int nvmlGpuInstanceGetComputeInstanceProfileInfo(handle h, unsigned index, unsigned engine, struct compute_info *info) {
	LOAD_INSTANCE(g, i, h);
	if (index >= COMPUTE_PROFILES) return INVALID_ARGUMENT;
	if (!compute_profiles[index] || compute_profiles[index] > i.profile->compute) return NOT_SUPPORTED;
	unsigned slices = compute_profiles[index];
	*info = (struct compute_info){index, slices, i.profile->compute / slices, 16 * slices};
	return SUCCESS;
}

int nvmlGpuInstanceGetComputeInstances(handle h, unsigned id, handle *instances, unsigned *count) {
	LOAD_INSTANCE(g, i, h);
	if ((*count = id != NVL && i.compute == compute_profiles[id])) instances[0] = h;
	return SUCCESS;
}

int nvmlGpuInstanceCreateComputeInstance(handle h, unsigned id, handle *made) {
	LOAD_INSTANCE(g, i, h);
	if (id == NVL) return NOT_SUPPORTED;
	if (i.compute || compute_profiles[id] > i.profile->compute) return INSUFFICIENT_RESOURCES;
	i.compute = compute_profiles[id], *made = h;
	return save_instance(&i);
}

int nvmlComputeInstanceDestroy(handle h) {
	LOAD_INSTANCE(g, i, h);
	if (g.locked) return NO_PERMISSION;
	for (struct user *u = g.users; u < g.users + g.count; u++)
		if (u->start == START(h)) return IN_USE;
	i.compute = 0;
	return save_instance(&i);
}

int nvmlDeviceGetMaxMigDeviceCount(handle h, unsigned *count) {
	*count = COMPUTE_SLICES;
	return SUCCESS;
}

// Only a GPU instance with a compute instance is a MIG device. The indexes can have gaps.
int nvmlDeviceGetMigDeviceHandleByIndex(handle h, unsigned index, handle *device) {
	LOAD_MIG(g, h);
	struct instance i;
	*device = PART(h, index);
	return find_instance(&g, index, &i) && i.compute ? SUCCESS : NOT_FOUND;
}

int nvmlDeviceGetGpuInstanceId(handle h, unsigned *id) {
	*id = INSTANCE_ID(START(h));
	return START(h) < 0 ? NOT_SUPPORTED : SUCCESS;
}

int nvmlDeviceGetComputeInstanceId(handle h, unsigned *id) {
	*id = 0;
	return START(h) < 0 ? NOT_SUPPORTED : SUCCESS;
}
#endif
