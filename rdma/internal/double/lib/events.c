// A device's events, and completion channels.
#include "double.h"
#include <fcntl.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct event {
	struct ibv_async_event verbs;
	struct event *next;
};

struct channel {
	struct ibv_comp_channel verbs;
	struct events events;
};

int open_events(struct events *queue)
{
	queue->fd = eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE);
	if (queue->fd < 0)
		die("no descriptor for events");
	return queue->fd;
}

void raise_event(struct events *queue, struct ibv_async_event event)
{
	struct event **end = &queue->first;
	while (*end)
		end = &(*end)->next;
	*end = calloc(1, sizeof **end);
	(*end)->verbs = event;
	eventfd_write(queue->fd, 1);
}

static struct ibv_async_event take(struct events *queue, struct event **link)
{
	struct event taken = **link;
	free(*link);
	*link = taken.next;
	eventfd_read(queue->fd, &(eventfd_t){0});
	return taken.verbs;
}

void forget_events(struct events *queue, void *subject)
{
	for (struct event **link = &queue->first; *link;)
		if ((void *)(*link)->verbs.element.qp == subject)
			take(queue, link);
		else
			link = &(*link)->next;
}

void close_events(struct events *queue)
{
	while (queue->first)
		take(queue, &queue->first);
	close(queue->fd);
}

static int next_event(struct events *queue, struct ibv_context *context, struct ibv_async_event *out)
{
	if (queue->first) {
		*out = take(queue, &queue->first);
		return 0;
	}
	if (!(fcntl(queue->fd, F_GETFL) & O_NONBLOCK))
		die("waiting for an event would block a thread");
	errno = context_of(context)->lost ? EIO : EAGAIN;
	return -1;
}

static bool is_of_qp(const struct ibv_async_event *event)
{
	enum ibv_event_type type = event->event_type;
	return type == IBV_EVENT_QP_REQ_ERR || type == IBV_EVENT_QP_ACCESS_ERR || type == IBV_EVENT_QP_LAST_WQE_REACHED;
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *out)
{
	LOCKED;
	if (next_event(&context_of(context)->events, context, out))
		return -1;
	if (is_of_qp(out))
		((struct qp *)out->element.qp)->unacknowledged++;
	return 0;
}

void ibv_ack_async_event(struct ibv_async_event *event)
{
	LOCKED;
	if (is_of_qp(event))
		((struct qp *)event->element.qp)->unacknowledged--;
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
	LOCKED;
	struct channel *channel = new_object(sizeof *channel);
	channel->verbs = (struct ibv_comp_channel){.context = context, .fd = open_events(&channel->events)};
	return &channel->verbs;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel)
{
	LOCKED;
	if (channel->refcnt)
		return EBUSY;
	close_events(&((struct channel *)channel)->events);
	return free_object(channel);
}

void notify(struct cq *cq)
{
	raise_event(&((struct channel *)cq->verbs.channel)->events, (struct ibv_async_event){.element.cq = &cq->verbs});
}

void forget_notices(struct cq *cq) { forget_events(&((struct channel *)cq->verbs.channel)->events, cq); }

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **cq_context)
{
	LOCKED;
	struct ibv_async_event event;
	if (next_event(&((struct channel *)channel)->events, channel->context, &event))
		return -1;
	*cq = event.element.cq;
	*cq_context = (*cq)->cq_context;
	((struct cq *)*cq)->unacknowledged++;
	return 0;
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count)
{
	LOCKED;
	((struct cq *)cq)->unacknowledged -= count;
}
