# NVIDIA H20 with 96 GB, from its datasheet. Its kernels are borrowed.
device: NVIDIA H20
memory_mib: 97871
cuda_memory_mib: 97285
memory_gb_per_second: 4000
tflops: {bf16: 148, fp8: 296, int8: 296}
link_gb_per_second: {in_node: 450, across_nodes: 50, pcie: 64}
gpus_per_node: 8
multiprocessors: 78
watts: 400
architecture: 90
