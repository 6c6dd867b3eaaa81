# An actor that has beaten the one in use, on walks that it was not trained on.
uint8[] onnx   # empty: back to the configured one
