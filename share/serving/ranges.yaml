# Written by `make calibration`; docs/accuracy.md gives the method.
# A pair holds measured over predicted in eight of ten left-out runs. In
# eight of ten pairs of layouts, the predicted gap was off by less than margin.
aggregated:
  tpot: [0.87, 1.21]
  ttft: [0.56, 1.66]
  throughput: [0.86, 1.16]
  median_tpot: [0.96, 1.25]
  median_ttft: [0.72, 1.5]
  p99_tpot: [0.98, 1.92]
  p99_ttft: [0.73, 3.53]
  power: [0.87, 1.25]
  margin: 0.09
burst:
  tpot: [0.65, 2.1]
  ttft: [0.6, 1.86]
  throughput: [0.57, 1.59]
  median_tpot: [0.6, 1.7]
  median_ttft: [0.56, 1.88]
  p99_tpot: [0.7, 3.91]
  p99_ttft: [0.56, 1.91]
  margin: 0.09
disaggregated:
  tpot: [0.81, 1.2]
  ttft: [0.71, 7.99]
  throughput: [0.73, 1.17]
  margin: 0.10
images:
  tpot: [0.5, 1.33]
  ttft: [0.72, 1.86]
  throughput: [0.77, 1.15]
  median_tpot: [0.65, 1.34]
  median_ttft: [0.74, 2.09]
  margin: 0.23
