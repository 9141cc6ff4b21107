# Placeholders. A pair is the 10th and 90th percentile of measured / predicted.
aggregated: {ttft: [0.7, 1.6], tpot: [0.85, 1.25], throughput: [0.8, 1.2], margin: 0.08}
disaggregated: {ttft: [0.7, 1.6], tpot: [0.85, 1.25], throughput: [0.8, 1.2], margin: 0.08}
images: {ttft: [0.7, 1.6], tpot: [0.85, 1.25], throughput: [0.8, 1.2], margin: 0.08}
