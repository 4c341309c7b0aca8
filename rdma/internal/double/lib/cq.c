// Completion queues.
#include "double.h"

enum { ENTRY_SIZE = 64 };

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int entries, void *cq_context,
			     struct ibv_comp_channel *channel, int vector)
{
	LOCKED;
	if (entries < 1 || entries > MAX_COMPLETIONS || !channel || vector)
		return refuse(EINVAL);
	struct cq *cq = new_object(sizeof *cq + entries * sizeof *cq->ring);
	cq->verbs = (struct ibv_cq){.context = context, .channel = channel, .cq_context = cq_context, .cqe = entries};
	channel->refcnt++;
	counters.queue_bytes += queue_size(entries + 1, ENTRY_SIZE);
	return &cq->verbs;
}

int ibv_destroy_cq(struct ibv_cq *verbs)
{
	LOCKED;
	struct cq *cq = (struct cq *)verbs;
	if (cq->users)
		return EBUSY;
	if (cq->unacknowledged)
		die("destroying a completion queue would wait for ever for its events to be acknowledged");
	forget_notices(cq);
	verbs->channel->refcnt--;
	counters.queue_bytes -= queue_size(verbs->cqe + 1, ENTRY_SIZE);
	return free_object(cq);
}

void complete(struct ibv_cq *verbs, struct completion completion)
{
	struct cq *cq = (struct cq *)verbs;
	if (cq->pushed - cq->polled == verbs->cqe)
		die("a completion queue has overflowed");
	completion.wc.qp_num = completion.qp->verbs.qp_num;
	cq->ring[cq->pushed % verbs->cqe] = completion;
	cq->pushed++;
	if (cq->armed)
		notify(cq);
	cq->armed = false;
}

// Drops the completions of a queue pair that is being destroyed, as the drivers of adapters do.
// The caller never learns which buffers of the shared queue they stood for.
void purge(struct ibv_cq *verbs, struct qp *qp)
{
	struct cq *cq = (struct cq *)verbs;
	uint64_t kept = cq->polled;
	for (uint64_t i = cq->polled; i < cq->pushed; i++) {
		struct completion *c = &cq->ring[i % verbs->cqe];
		if (c->qp != qp)
			cq->ring[kept++ % verbs->cqe] = *c;
		else if (!c->frees)
			counters.lost_receives++;
	}
	cq->pushed = kept;
}

int poll_cq(struct ibv_cq *verbs, int most, struct ibv_wc *out)
{
	struct cq *cq = (struct cq *)verbs;
	if (cq->pushed == cq->polled)
		return 0;
	LOCKED;
	int n = 0;
	for (uint64_t i = cq->polled; n < most && i < cq->pushed; i++) {
		struct completion *c = &cq->ring[i % verbs->cqe];
		out[n++] = c->wc;
		if (c->frees)
			c->qp->freed = c->frees;
	}
	cq->polled += n;
	return n;
}

// Completions that are there already raise no event.
int req_notify_cq(struct ibv_cq *cq, int solicited_only)
{
	LOCKED;
	((struct cq *)cq)->armed = true;
	return 0;
}
