# NVIDIA A100 SXM 80 GB.
# Datasheet figures, as collected by NVIDIA's AIConfigurator (Apache-2.0).
device: NVIDIA A100-SXM4-80GB
memory_mib: 81920
cuda_memory_mib: 81150
memory_gb_per_second: 2039
tflops: {bf16: 312, int8: 624}
link_gb_per_second: {in_node: 300, across_nodes: 25, pcie: 32}
gpus_per_node: 8
multiprocessors: 108
watts: 400
architecture: 80
