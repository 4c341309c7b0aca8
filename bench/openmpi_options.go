package main

const (
	ob1    = "OMPI_MCA_pml=ob1 OMPI_MCA_btl=sm,self "
	forced = "OMPI_MCA_coll_tuned_use_dynamic_rules=1 OMPI_MCA_coll_tuned_allreduce_algorithm="
)

// mpiChoices lists the options of each choice, starting with the usual one.
var mpiChoices = [][]option{
	{
		{"ob1 with CMA", ob1 + "OMPI_MCA_smsc=cma"},
		{"ob1 without CMA", ob1 + "OMPI_MCA_smsc=^cma"},
		{"ob1 with 64 KiB eager", ob1 + "OMPI_MCA_smsc=^cma OMPI_MCA_btl_sm_eager_limit=66000 OMPI_MCA_btl_sm_max_send_size=66000"},
		{"UCX", "OMPI_MCA_pml=ucx OMPI_MCA_btl=self OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any"},
	},
	{
		{},
		{"linear", forced + "basic_linear"},
		{"reduce and broadcast", forced + "nonoverlapping"},
		{"recursive doubling", forced + "recursive_doubling"},
		{"ring", forced + "ring"},
		{"ring in 256 KiB segments", forced + "segmented_ring OMPI_MCA_coll_tuned_allreduce_algorithm_segmentsize=262144"},
		{"Rabenseifner", forced + "rabenseifner"},
		{"coll/sm", "OMPI_MCA_coll_sm_priority=100"},
		{"coll/ucc", "OMPI_MCA_coll_ucc_enable=1 OMPI_MCA_coll_ucc_priority=100"},
	},
	{
		{"bound in turn", "CPU=OMPI_COMM_WORLD_RANK%2"},
		{"bound in blocks", "CPU=OMPI_COMM_WORLD_RANK*2/OMPI_COMM_WORLD_SIZE"},
		{"unbound", "CPU="},
	},
	{
		// Open MPI allocates scratch memory in each call, whose pages would otherwise fault in anew.
		{"malloc keeps its memory", "MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=1073741824"},
		{},
	},
}
