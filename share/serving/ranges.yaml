# Written by `make calibration`; docs/accuracy.md gives the method.
# A pair is the 10th and the 90th percentile of measured over predicted. In
# eight of ten pairs of layouts, the predicted gap was off by less than margin.
aggregated:
  tpot: [0.83, 1.19]
  ttft: [0.78, 1.9]
  throughput: [0.83, 1.19]
  margin: 0.11
disaggregated:
  tpot: [0.81, 1.17]
  ttft: [0.61, 4.39]
  throughput: [0.82, 1.2]
  margin: 0.10
images:
  tpot: [0.32, 1.0]
  ttft: [0.67, 1.53]
  throughput: [0.89, 1.56]
  margin: 0.34
