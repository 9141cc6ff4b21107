# Written by `make calibration`; docs/accuracy.md gives the method.
# A pair is the 10th and the 90th percentile of measured over predicted. In
# eight of ten pairs of layouts, the predicted gap was off by less than margin.
aggregated:
  tpot: [0.85, 1.2]
  ttft: [0.78, 1.88]
  throughput: [0.82, 1.16]
  margin: 0.10
disaggregated:
  tpot: [0.78, 1.16]
  ttft: [0.61, 4.87]
  throughput: [0.8, 1.21]
  margin: 0.12
images:
  tpot: [0.37, 1.0]
  ttft: [0.72, 1.54]
  throughput: [0.92, 1.5]
  margin: 0.34
