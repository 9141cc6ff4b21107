# From aisim-collect calibrate, for engine.calibration.
constants:
  - {name: pass_ms, backend: sglang, value: 4.56}
  - {name: request_ms, backend: sglang, value: 22.7}
