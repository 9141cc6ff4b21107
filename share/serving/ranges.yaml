# Written by `make calibration`; docs/guides/accuracy.md gives the method.
# A pair holds measured over predicted in eight of ten left-out runs. In
# eight of ten pairs of layouts, the predicted gap was off by less than margin.
aggregated:
  tpot: [0.86, 1.2]
  ttft: [0.55, 1.62]
  throughput: [0.88, 1.17]
  median_tpot: [0.96, 1.21]
  median_ttft: [0.66, 1.61]
  p99_tpot: [0.97, 1.85]
  p99_ttft: [0.7, 3.08]
  power: [0.87, 1.25]
  margin: 0.09
burst:
  tpot: [0.65, 2.07]
  ttft: [0.62, 2.22]
  throughput: [0.56, 1.57]
  median_tpot: [0.61, 1.68]
  median_ttft: [0.57, 2.27]
  p99_tpot: [0.71, 4.16]
  p99_ttft: [0.59, 2.39]
  margin: 0.09
disaggregated:
  tpot: [0.84, 1.17]
  ttft: [0.69, 7.93]
  throughput: [0.74, 1.16]
  margin: 0.09
images:
  tpot: [0.67, 1.57]
  ttft: [0.71, 1.83]
  throughput: [0.79, 1.16]
  median_tpot: [0.63, 1.16]
  median_ttft: [0.74, 2.04]
  margin: 0.22
