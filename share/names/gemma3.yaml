# Published models that have the shape of a file in share/models: see docs/reference/names.md.
google/gemma-3-12b-pt: google/gemma-3-12b-it
google/gemma-3-27b-pt: google/gemma-3-27b-it
google/gemma-3-4b-pt: google/gemma-3-4b-it
google/medgemma-4b-it: google/gemma-3-4b-it
# Assumed from its name; the 4B has the published parameter count of its base.
google/medgemma-27b-it: google/gemma-3-27b-it
google/gemma-3-270m:
  like: google/gemma-3-1b-it
  num_hidden_layers: 18
  hidden_size: 640
  intermediate_size: 2048
google/gemma-3-270m-it: google/gemma-3-270m
