// What tests call beside the verbs, and the books that they read.
#include "double.h"
#include <stdio.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
struct model model;
struct counters counters;

// For what an adapter would answer with a hang or with damage.
void die(const char *why)
{
	fprintf(stderr, "double of libibverbs: %s\n", why);
	abort();
}

void *new_object(size_t size)
{
	void *object = calloc(1, size);
	if (!object)
		die("out of memory");
	counters.objects++;
	return object;
}

int free_object(void *object)
{
	free(object);
	counters.objects--;
	return 0;
}

// What a driver pins for a queue: a power of two, and at least a page.
int64_t queue_size(int64_t entries, int64_t entry_size)
{
	int64_t size = 4096;
	while (size < entries * entry_size)
		size *= 2;
	return size;
}

void double_reset(const struct model *wanted)
{
	LOCKED;
	model = *wanted;
	counters = (struct counters){
		.objects = counters.objects, .pinned_bytes = counters.pinned_bytes, .queue_bytes = counters.queue_bytes};
	for (int i = 0; i < DEVICES; i++) {
		devices[i].down = devices[i].removed = false;
		devices[i].verbs.ibdev_path[0] = 0;
	}
}

void double_place(int device, const char *folder)
{
	LOCKED;
	snprintf(devices[device].verbs.ibdev_path, sizeof devices[device].verbs.ibdev_path, "%s", folder);
}

void double_count(struct counters *out)
{
	LOCKED;
	*out = counters;
}

void double_limit_pinning(int64_t bytes)
{
	LOCKED;
	model.pin_limit = bytes;
}

void double_set_port(int device, bool up)
{
	LOCKED;
	devices[device].down = !up;
	struct ibv_async_event event = {.element.port_num = 1, .event_type = up ? IBV_EVENT_PORT_ACTIVE : IBV_EVENT_PORT_ERR};
	for (struct context *c = devices[device].contexts; c; c = c->next)
		raise_event(&c->events, event);
	retry_stalled();
}

void double_remove(int device)
{
	LOCKED;
	devices[device].removed = true;
	for (struct context *c = devices[device].contexts; c; c = c->next) {
		raise_event(&c->events, (struct ibv_async_event){.event_type = IBV_EVENT_DEVICE_FATAL});
		c->lost = true;
	}
	retry_stalled();
}
