// Shared receive queues, which are the only receive queues here.
#include "double.h"

enum { ENTRY_SIZE = 32 };

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *init)
{
	LOCKED;
	uint32_t depth = init->attr.max_wr;
	if (depth < 1 || depth > MAX_DEPTH || init->attr.max_sge != 1)
		return refuse(EINVAL);
	struct srq *srq = new_object(sizeof *srq + depth * sizeof *srq->ring);
	srq->verbs = (struct ibv_srq){.context = pd->context, .srq_context = init->srq_context, .pd = pd};
	srq->depth = depth;
	counters.queue_bytes += queue_size(depth + 1, ENTRY_SIZE);
	return &srq->verbs;
}

int ibv_destroy_srq(struct ibv_srq *verbs)
{
	LOCKED;
	struct srq *srq = (struct srq *)verbs;
	if (srq->users)
		return EBUSY;
	counters.queue_bytes -= queue_size(srq->depth + 1, ENTRY_SIZE);
	return free_object(srq);
}

int post_srq_recv(struct ibv_srq *verbs, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	LOCKED;
	struct srq *srq = (struct srq *)verbs;
	for (; wr && wr->num_sge == 1 && srq->posted - srq->taken < srq->depth; wr = wr->next)
		srq->ring[srq->posted++ % srq->depth] = (struct receive){wr->wr_id, *wr->sg_list};
	retry_stalled();
	if (!wr)
		return 0;
	*bad = wr;
	return wr->num_sge == 1 ? ENOMEM : EINVAL;
}
