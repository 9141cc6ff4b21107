# Written by `make calibration`; docs/guides/accuracy.md gives the method.
# A pair holds measured over predicted in eight of ten left-out runs. In
# eight of ten pairs of layouts, the predicted gap was off by less than margin.
aggregated:
  tpot: [0.86, 1.2]
  ttft: [0.55, 1.64]
  throughput: [0.87, 1.17]
  median_tpot: [0.96, 1.23]
  median_ttft: [0.71, 1.5]
  p99_tpot: [0.98, 1.85]
  p99_ttft: [0.75, 3.23]
  power: [0.89, 1.25]
  margin: 0.09
burst:
  tpot: [0.65, 2.07]
  ttft: [0.59, 1.93]
  throughput: [0.57, 1.59]
  median_tpot: [0.59, 1.7]
  median_ttft: [0.55, 1.94]
  p99_tpot: [0.69, 3.82]
  p99_ttft: [0.55, 1.92]
  margin: 0.09
disaggregated:
  tpot: [0.85, 1.18]
  ttft: [0.73, 8.09]
  throughput: [0.73, 1.15]
  margin: 0.08
images:
  tpot: [0.65, 1.36]
  ttft: [0.71, 1.69]
  throughput: [0.8, 1.16]
  median_tpot: [0.61, 1.22]
  median_ttft: [0.75, 1.99]
  margin: 0.22
